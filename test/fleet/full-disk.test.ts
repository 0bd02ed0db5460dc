import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, test, until, useTimers } from "../support/mod.ts";

useTimers({ diskCheckMs: 300 });

/** A user namespace gives `up` a small disk that nothing else sees. */
const hasUserNamespaces = spawnSync("unshare", ["-Urm", "true"]).status === 0;

test.runIf(hasUserNamespaces)("syncing goes on while the embedded NATS's disk is full", async ({ scene, expect }) => {
  const s = await scene({ config: { nats: undefined, history: { maxBytes: "8Mi" } } });
  const disk = join(s.workspace.folder, "state");
  mkdirSync(disk);
  const onSmallDisk = ["-Urm", "sh", "-c", 'mount -t tmpfs -o size=64m none "$XDG_STATE_HOME" && exec "$@"', "sh"];
  const program = [process.execPath, join(ROOT, "dist/podferry.mjs")];
  const up = s.workspace.run("unshare", [...onSmallDisk, ...program, "up", "--config", s.config]);
  const XDG_STATE_HOME = `/proc/${up.pid}/root${disk}`;
  const fill = (name: string, mebibytes: number) =>
    writeFileSync(join(XDG_STATE_HOME, name), Buffer.alloc(mebibytes << 20));
  const history = async () =>
    (await s.workspace.podferry(["events", "--config", s.config], { XDG_STATE_HOME }).exited).stdout;
  await s.launch("before");

  // What comes free again is less than the streams reserve.
  fill("lasting", 40);
  expect(() => fill("passing", 24)).toThrow("ENOSPC");
  await s.launch("meanwhile");
  await up.says("no space is left on the disk");
  rmSync(join(XDG_STATE_HOME, "passing"));
  await up.says(/room for the history again.*with its history/s);
  await s.launch("after");
  await until("the history has both ends", async () => /\/before.*\/after/s.test(await history()));
});
