import { expect, test } from "vitest";
import { parseTarget } from "./target.ts";

test.each([
  ["10.96.0.9:443", { host: "10.96.0.9", port: 443 }],
  ["node-1.example:10250", { host: "node-1.example", port: 10250 }],
  ["[FD00:0:0::0a]:443", { host: "fd00::a", port: 443 }],
  ["[::ffff:10.0.0.1]:443", { host: "10.0.0.1", port: 443 }],
  ["fd00::a:443", undefined],
  ["[name]:443", undefined],
  ["10.96.0.9", undefined],
  ["10.96.0.9:0", undefined],
  ["10.96.0.9:65536", undefined],
  [":443", undefined],
  ["/run/other.sock:1", undefined],
])("the target %s", (text, expected) => {
  expect(parseTarget(text)).toEqual(expected);
});
