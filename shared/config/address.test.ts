import { expect, test } from "vitest";
import { parseAddress } from "./mod.ts";

test.each([
  ["localhost:0", "localhost", 0],
  [":8080", "0.0.0.0", 8080],
  ["[::1]:10250", "::1", 10250],
])("reads %s", (text, host, port) => {
  expect(parseAddress(text)).toEqual({ host, port });
});

test.each(["8080", "localhost", "a:65536", "::1:80", "[a]:80", "http://a:80"])("refuses %s", (text) => {
  expect(() => parseAddress(text)).toThrow("expected HOST:PORT");
});
