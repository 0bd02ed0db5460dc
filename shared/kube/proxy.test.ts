import { expect, test } from "vitest";
import { proxyFor } from "./proxy.ts";

test.each([
  ["https://api.example.test", "", true],
  ["https://api.example.test", "*", false],
  ["https://api.example.test", "other.test, Example.test", false],
  ["https://api.example.test", ".example.test", false],
  ["https://api.example.test", "*.example.test", false],
  ["https://example.test", ".example.test", true],
  ["https://myexample.test", "example.test", true],
  ["https://api.example.test:6443", "api.example.test:6443", false],
  ["https://api.example.test", "api.example.test:6443", true],
  ["https://192.0.2.1", "192.0.2.0/24", false],
  ["https://192.0.2.1", "192.0.2.1:443", false],
  ["https://192.0.2.1", "192.0.2.128/25,192.0.2.0/99,2001:db8::/32,2.1", true],
  ["https://[2001:db8::1]:6443", "2001:db8::/32", false],
  ["https://[2001:db8::1]:6443", "[2001:db8::1]:6443", false],
  ["https://127.0.0.1:6443", "", false],
  ["https://localhost:6443", "", false],
  ["https://[::1]:6443", "", false],
  ["http://api.example.test", "", false],
])("%s with NO_PROXY=%j goes through HTTPS_PROXY: %s", (server, NO_PROXY, proxied) => {
  const proxy = proxyFor(new URL(server), { HTTPS_PROXY: "proxy.test:3128", NO_PROXY });
  expect(proxy).toBe(proxied ? "http://proxy.test:3128" : undefined);
});
