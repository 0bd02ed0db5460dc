import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import type { Package } from "./catalog.ts";
import { findInPackage } from "./find-program.ts";
import { install } from "./install.ts";
import { runToEnd, scratchFolder } from "./mod.ts";

const GADGET: Package = {
  id: "gadget-2",
  title: "gadget 2.9 or later",
  homepage: "https://gadget.example",
  programs: ["gadget"],
  usable: { from: "2.9" },
  versionArgs: ["--version"],
};

const gadgetOf = (version: string) => `#!/bin/sh\necho "gadget: v${version}"\n`;
const sha256 = (content: string | Buffer) => createHash("sha256").update(content).digest("hex");

let home: string;
const cache = (...path: string[]) => join(home, "cache/podferry/programs", ...path);

beforeEach(() => {
  const folder = scratchFolder("podferry-test-");
  home = folder.path;
  vi.stubEnv("XDG_CACHE_HOME", join(home, "cache"));
  vi.stubEnv("PATH", [join(home, "first"), join(home, "second"), process.env.PATH].join(delimiter));
  return async () => {
    vi.unstubAllEnvs();
    await folder.remove();
  };
});

function writeProgram(path: string, script: string): string {
  const file = join(home, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, script, { mode: 0o755 });
  return file;
}

type Answer = string | Buffer | ((response: ServerResponse) => void);

/** The gadget, as released on a loopback server that holds `files`. */
async function released(files: Record<string, Answer>, file = "gadget", member?: string): Promise<Package> {
  const server = createServer(({ url = "" }, response) => {
    const answer = files[url.slice(1)];
    if (typeof answer === "function") answer(response);
    else response.writeHead(answer ? 200 : 404).end(answer);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const download = { url: `${base}/${file}`, checksumUrl: `${base}/sums`, program: "gadget", member };
  return { ...GADGET, downloads: () => [download] };
}

const RELEASE = { gadget: gadgetOf("2.11.0"), sums: sha256(gadgetOf("2.11.0")) };

test("the first usable program on PATH is taken", async () => {
  writeProgram("first/gadget", gadgetOf("2.8.4"));
  const usable = writeProgram("second/gadget", gadgetOf("2.10.0"));
  expect(await findInPackage(GADGET, "gadget")).toBe(usable);
});

test("a release is installed once, with the reason and the progress shown", async () => {
  const tooOld = writeProgram("first/gadget", gadgetOf("2.8.4"));
  const lines: string[] = [];
  const file = await findInPackage(await released(RELEASE), "gadget", (line) => lines.push(line));
  expect(await runToEnd(file, [])).toContain("2.11.0");
  expect(lines[0]).toBe(`Not using ${tooOld}: it is version 2.8.4, and podferry needs gadget 2.9 or later`);
  expect(lines[1]).toContain("Installing gadget 2.9 or later from the makers' release");
  expect(await findInPackage(GADGET, "gadget")).toBe(cache("gadget-2/bin/gadget"));
});

test("a program is taken out of its archive", async () => {
  writeProgram("gadget-v2/gadget", gadgetOf("2.12.0"));
  await runToEnd("tar", ["-czf", "gadget.tar.gz", "gadget-v2"], { cwd: home });
  const archive = readFileSync(join(home, "gadget.tar.gz"));
  const sums = `${sha256("other")}  other.zip\n${sha256(archive)}  gadget.tar.gz\n`;
  const gadget = await released({ "gadget.tar.gz": archive, sums }, "gadget.tar.gz", "gadget-v2/gadget");
  expect(await runToEnd(await findInPackage(gadget, "gadget"), [])).toContain("2.12.0");
});

test.for([
  ["a wrong checksum", { ...RELEASE, gadget: gadgetOf("6.6.6") }, "but its makers publish"],
  ["no checksum", { ...RELEASE, sums: "<html>" }, "has no SHA-256 for gadget"],
  ["a missing file", { sums: RELEASE.sums }, "answered 404"],
] as const)("%s installs nothing, and the message says what to install", async ([, files, cause]) => {
  const finding = findInPackage(await released(files), "gadget");
  await expect(finding).rejects.toThrow(cause);
  await expect(finding).rejects.toThrow("Put gadget on PATH: see https://gadget.example");
  expect(readdirSync(cache())).toEqual([]);
});

test("an interrupted install leaves nothing, and the next one works", async () => {
  const interruption = new AbortController();
  const stalling = (response: ServerResponse) => response.write("#!/bin", () => interruption.abort());
  const stalled = await released({ ...RELEASE, gadget: stalling });
  await expect(findInPackage(stalled, "gadget", undefined, interruption.signal)).rejects.toThrow("aborted");
  expect(readdirSync(cache())).toEqual([]);
  expect(await runToEnd(await findInPackage(await released(RELEASE), "gadget"), [])).toContain("2.11.0");
});

test("installers that race all succeed", async () => {
  const gadget = await released(RELEASE);
  await Promise.all([1, 2, 3].map(() => install(gadget, cache("gadget-2"), { progress() {} })));
  expect(readdirSync(cache())).toEqual(["gadget-2"]);
  expect(await runToEnd(cache("gadget-2/bin/gadget"), [])).toContain("2.11.0");
});

test("a damaged cache is repaired", async () => {
  const gadget = await released(RELEASE);
  rmSync(await findInPackage(gadget, "gadget"));
  expect(await runToEnd(await findInPackage(gadget, "gadget"), [])).toContain("2.11.0");
});

test("a program that is never taken from PATH names its only source", async () => {
  writeProgram("first/gadget", gadgetOf("2.10.0"));
  writeProgram("first/micromamba", "#!/bin/sh\nexit 1\n");
  const gadget = { ...GADGET, usable: undefined, conda: ["gadget"] };
  await expect(findInPackage(gadget, "gadget")).rejects.toThrow("only from conda-forge, so this needs micromamba");
});

test("when conda-forge fails, the makers' release is next", async () => {
  writeProgram("first/micromamba", "#!/bin/sh\necho 'nothing provides gadget' >&2; exit 1\n");
  await expect(findInPackage({ ...GADGET, conda: ["gadget"] }, "gadget")).rejects.toThrow("nothing provides gadget");
  const gadget = { ...(await released(RELEASE)), conda: ["gadget"] };
  expect(await runToEnd(await findInPackage(gadget, "gadget"), [])).toContain("2.11.0");
});
