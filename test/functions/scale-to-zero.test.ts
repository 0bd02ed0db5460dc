import { join } from "node:path";
import { BUILT_INS } from "../../infra/process/built-ins.ts";
import { runMainJob } from "../fleet/main-job.ts";
import { test, until } from "../support/mod.ts";
import { Activator } from "./activator.ts";

test("the main job works with every built-in started from zero", async ({ scene, expect, onTestFinished }) => {
  const s = await scene();
  const { workspace } = s;
  const build = (name: string) => s.cli("build", name, "--target", "knative", "--out", join(workspace.folder, name));
  for (const { code } of await Promise.all(Object.keys(BUILT_INS).map(build))) expect(code).toBe(0);
  const activators: Record<string, Activator> = {};
  const functions: object[] = [];
  for (const [name, { writes, on }] of Object.entries(BUILT_INS)) {
    const out = join(workspace.folder, name);
    const PODFERRY_CONFIG = join(workspace.folder, s.id, `${writes ?? on[0]?.side}.yaml`);
    const activator = new Activator((port) =>
      workspace.run(process.execPath, [join(out, "function.mjs")], { PORT: String(port), PODFERRY_CONFIG }),
    );
    onTestFinished(() => activator.close());
    activators[name] = activator;
    functions.push({ name, url: await activator.listen(), token: `${name}-token` });
  }
  s.writeConfig({ config: { functions } });
  for (const side of ["tenant", "host"] as const) {
    // A function has the credentials of its own side alone.
    const clusters = { [s.tenant.name]: {}, [s.host.name]: {}, [s[side].name]: { kubeconfig: s[side].kubeconfig } };
    s.writeConfig({ config: { clusters, functions } }, `${side}.yaml`);
  }
  await s.granted();

  s.up();
  await runMainJob(s);
  const all = Object.values(activators);
  await until("each has been called, and has stopped", () => all.every(({ endings }) => endings.length > 0));
  await until("pod-forward is at zero", () => activators["pod-forward"]?.isAtZero);
  await s.launch("after-the-pause");
  expect(activators["pod-forward"]?.starts).toBeGreaterThan(1);
  expect(all.flatMap(({ endings }) => endings).filter(({ code }) => code !== 0)).toEqual([]);
}, 240_000);
