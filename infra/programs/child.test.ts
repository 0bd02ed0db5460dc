import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { runToEnd, scratchFolder, startChild } from "./mod.ts";

/** A zombie, which waits for a slow init to collect it, does not run. */
async function runs(pid: number): Promise<boolean> {
  const state = await runToEnd("ps", ["-o", "stat=", "-p", String(pid)]).catch(() => "Z");
  return !state.trim().startsWith("Z");
}

/** A process, leading its own group as a shell's job does, that holds a child and a scratch folder. */
async function startParent(): Promise<{ pid: number; child: number; folder: string; nextLine(): Promise<string> }> {
  const contents = `
    import { scratchFolder, startChild } from "./mod.ts";
    const child = startChild("sleep", ["600"]);
    process.on("SIGINT", async () => console.log((await child.stop()).signal));
    console.log(JSON.stringify({ child: child.pid, folder: scratchFolder("podferry-test-").path }));`;
  const stdin = { contents, resolveDir: import.meta.dirname };
  const { outputFiles } = await build({ stdin, bundle: true, platform: "node", write: false });
  const parent = spawn(process.execPath, ["-e", outputFiles[0]?.text ?? ""], { detached: true });
  onTestFinished(() => void parent.kill("SIGKILL"));
  const nextLine = async () => String((await once(parent.stdout, "data"))[0]).trim();
  return { pid: parent.pid, nextLine, ...JSON.parse(await nextLine()) };
}

test("a child has the program's own process ID, environment, output and exit status", async () => {
  const output = { stdout: "", stderr: "" };
  const script = "console.log(process.pid); console.error(process.env.WORD); process.exitCode = 3";
  const child = startChild(process.execPath, ["-e", script], {
    env: { WORD: "two words", FORCE_COLOR: undefined },
    onOutput: (text, stream) => (output[stream] += text),
  });
  expect(await child.exited).toEqual({ code: 3, signal: null });
  expect(output).toEqual({ stdout: `${child.pid}\n`, stderr: "two words\n" });
});

test("a log file collects both streams", async () => {
  const folder = scratchFolder("podferry-test-");
  onTestFinished(folder.remove);
  const logFile = join(folder.path, "log");
  await startChild("sh", ["-c", "echo out; echo err >&2"], { logFile }).exited;
  expect(readFileSync(logFile, "utf8")).toBe("out\nerr\n");
});

test("a paused child can be stopped", async () => {
  const child = startChild("sleep", ["600"]);
  child.signal("SIGSTOP");
  expect((await child.stop()).signal).toBe("SIGTERM");
});

test("a program or folder that does not exist is named", async () => {
  await expect(runToEnd("no-such-program", [])).rejects.toThrow(/no-such-program exited with status 127/);
  expect(() => startChild("true", [], { cwd: "/no/such/folder" })).toThrow("is /no/such/folder a folder?");
});

test.for([
  ["alone", 1],
  ["with its process group", -1],
] as const)("a parent that is killed %s leaves neither child nor scratch folder", async ([, sign]) => {
  const parent = await startParent();
  expect([await runs(parent.child), existsSync(parent.folder)]).toEqual([true, true]);
  process.kill(sign * parent.pid, "SIGKILL");
  await expect.poll(() => runs(parent.child), { timeout: 10_000 }).toBe(false);
  await expect.poll(() => existsSync(parent.folder), { timeout: 10_000 }).toBe(false);
});

test("Ctrl-C reaches only the parent, which ends the child in its own way", async () => {
  const parent = await startParent();
  process.kill(-parent.pid, "SIGINT");
  expect(await parent.nextLine()).toBe("SIGTERM");
});
