import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { runToEnd } from "../../infra/programs/mod.ts";
import { test, until, type Workspace } from "../support/mod.ts";

const READY_MS = 100_000;

/** The processes whose command line names a file in the test's temporary folder. */
async function processesOf({ temporary }: Workspace): Promise<string[]> {
  const table = await runToEnd("ps", ["-A", "-ww", "-o", "pid=,args="]);
  return table.split("\n").filter((line) => line.includes(temporary));
}

async function expectNothingLeft(workspace: Workspace): Promise<void> {
  await expect.poll(() => processesOf(workspace), { timeout: 10_000 }).toEqual([]);
  expect(
    readdirSync(workspace.temporary, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile()),
  ).toEqual([]);
  const histories = join(workspace.folder, "state", "podferry");
  expect(existsSync(histories) ? readdirSync(histories) : []).toEqual([]);
}

// Each of these starts control planes, so they take turns.

test.sequential("--once spreads the example over two hosts", async ({ workspace }) => {
  const { code, stdout } = await workspace.podferry(["lab", "--once", "--hosts", "2"]).exited;
  expect(code).toBe(0);
  const hostsOf = (app: string) =>
    [...stdout.matchAll(RegExp(`^${app}-\\S+ +Running +(\\S+)`, "gm"))].map((row) => row[1]);
  expect(hostsOf("agent")).toEqual(["host-1", "host-1", "host-2", "host-2"]);
  expect(hostsOf("web")).toEqual(["host-1", "host-1", "host-2", "host-2"]);
  expect(hostsOf("db")).toHaveLength(2);
  for (const pod of ["db-0", "db-1"]) {
    const host = RegExp(`^${pod} +Running +(\\S+)`, "m").exec(stdout)?.[1];
    expect(stdout).toMatch(RegExp(`^data-${pod} +Bound +1Gi +${host} +pvc-`, "m"));
  }
  expect(stdout).toContain("VOLUME (SIMULATED)");
  expect(stdout).not.toContain("general");
  await expectNothingLeft(workspace);
});

test.sequential("the commands to try work, a killed podferry comes back, and Ctrl-C leaves nothing behind", async ({
  workspace,
}) => {
  const lab = workspace.podferry(["lab"]);
  await lab.says(/all-namespaces/, READY_MS);
  const commands = lab.output().match(/^ .* --(kube)?config .*$/gm) ?? [];
  expect(commands).toHaveLength(7);
  for (const command of commands) {
    const { code, stdout, stderr } = await workspace.run("sh", ["-c", command]).exited;
    expect([code, stderr.replace(/^Found \d+ pods.*\n/, "")]).toEqual([0, ""]);
    if (command.includes(" logs ")) expect(stdout).toContain("This node is simulated");
    if (command.includes(",pvc,")) expect(stdout).toMatch(/simulated \(default\).*data-db-0 +Bound/s);
  }

  const podferry = async () => {
    const line = (await processesOf(workspace)).find((each) => each.includes(" up ") && !each.includes("/bin/sh"));
    return Number.parseInt(line ?? "", 10);
  };
  const killed = await podferry();
  process.kill(killed, "SIGKILL");
  await lab.says("podferry was killed");
  expect(await until("podferry runs again", podferry)).not.toBe(killed);
  expect((await lab.stop("SIGINT")).code).toBe(0);
  await expectNothingLeft(workspace);
});

test.sequential.for(["SIGINT", "SIGKILL"] as const)(
  "%s during the start leaves nothing",
  async (signal, { workspace }) => {
    const lab = workspace.podferry(["lab"]);
    await until("an API server runs", async () => (await processesOf(workspace)).join().includes("kube-apiserver"));
    await lab.stop(signal);
    await expectNothingLeft(workspace);
  },
);

test.sequential("a server's death ends the lab, which says what died", async ({ workspace }) => {
  const lab = workspace.podferry(["lab"]);
  const apiServer = await until("an API server runs", async () =>
    (await processesOf(workspace)).find((line) => line.includes("--etcd-prefix=/tenant")),
  );
  process.kill(Number.parseInt(apiServer, 10), "SIGKILL");
  expect(await lab.exited).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("tenant-apiserver was ended by SIGKILL"),
  });
  await expectNothingLeft(workspace);
});

test.for(["0", "two", "9"])("--hosts %s is a usage error", async (count, { workspace }) => {
  const { code, stderr } = await workspace.podferry(["lab", "--hosts", count]).exited;
  expect(code).toBe(2);
  expect(stderr).toContain(`from 1 to 8, not "${count}"`);
});
