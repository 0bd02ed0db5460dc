import { once } from "node:events";
import { existsSync, linkSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterEach, beforeEach, expect, test } from "vitest";
import { listenOnSocket } from "./socket-file.ts";

let folder: string;
let path: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "egress-"));
  path = join(folder, "egress.sock");
});
afterEach(() => rmSync(folder, { recursive: true }));

const saying = (word: string) => createServer((caller) => caller.on("error", () => {}).end(word));

test("the socket is its owner's alone, and leaves nothing behind", async () => {
  const file = await listenOnSocket(saying("ours"), path);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(readdirSync(folder)).toEqual(["egress.sock"]);
  file.close();
  expect(existsSync(path)).toBe(false);
});

test("a live socket is left alone, and a dead one is replaced", async () => {
  const other = saying("theirs").listen(join(folder, "other"));
  linkSync(join(folder, "other"), path);
  await expect(listenOnSocket(saying("ours"), path)).rejects.toThrow("another process listens");
  expect(await text(connect(path))).toBe("theirs");
  await once(other.close(), "close");
  const file = await listenOnSocket(saying("ours"), path);
  expect(await text(connect(path))).toBe("ours");
  file.close();
});

test("closing does not remove a successor's socket", async () => {
  const first = await listenOnSocket(saying("first"), path);
  rmSync(path);
  const second = await listenOnSocket(saying("second"), path);
  expect([first.isInPlace(), second.isInPlace()]).toEqual([false, true]);
  first.close();
  expect(await text(connect(path))).toBe("second");
  second.close();
});

test.each([
  ["egress.sock", "exists and is no socket"],
  ["missing/egress.sock", "there is no folder"],
  ["x".repeat(108), "is too long"],
])("the path %s is refused", async (name, problem) => {
  writeFileSync(path, "precious");
  await expect(listenOnSocket(saying("ours"), join(folder, name))).rejects.toThrow(problem);
  expect([readdirSync(folder), readFileSync(path, "utf8")]).toEqual([["egress.sock"], "precious"]);
});
