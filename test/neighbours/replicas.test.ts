// Replicas that differ for a while leave nothing half done, and a timer of any length does not loop.
import { NODE } from "../../shared/k8s/mod.ts";
import { QUICK_RECOVERY, type Scene, stays, test, until, useTimers } from "../support/mod.ts";

useTimers({ ...QUICK_RECOVERY, compareReplicasMs: 1000 });

async function erasOf(scene: Scene): Promise<(string | undefined)[]> {
  const mirrors = await scene.tenant.list(NODE, { labelSelector: `podferry.dev/host=${scene.host.name}` });
  return mirrors.map(({ metadata }) => metadata.labels?.era);
}

test.for(["reloads", "dies"])(
  "a new config ends up everywhere when the replica with the old one %s",
  async (end, { scene: open }) => {
    const scene = await open({ nodes: 8 });
    const configure = (file: string, era: string) => scene.writeConfig({ link: { nodes: { labels: { era } } } }, file);
    const [early, late] = ["early.yaml", "late.yaml"].map((file) => scene.up("--config", configure(file, "old")));
    await Promise.all([early, late].map((each) => each.says("tenant's side is running")));
    await until("all are mirrored", async () => (await erasOf(scene)).length === 8);

    // It is too slow for the other's roll call.
    process.kill(late.pid, "SIGSTOP");
    configure("early.yaml", "new");
    await until("the early one has begun", async () => (await erasOf(scene)).includes("new"));
    process.kill(late.pid, "SIGCONT");
    await Promise.all([early, late].map((each) => each.says("runs another config or release")));
    if (end === "reloads") {
      configure("late.yaml", "new");
      await late.says("reloaded the config");
    } else {
      await late.stop("SIGKILL");
    }
    const isEverywhere = async () => (await erasOf(scene)).every((era) => era === "new");
    // A write that the old config began may still land, and is then put right.
    await until("the new label stays everywhere", () => stays("it is everywhere", isEverywhere, 1000).then(() => true));
  },
);

test("a function that asks to be called in a very long time is not called at once", async ({
  scene: open,
  workspace,
  expect,
}) => {
  const scene = await open();
  const sleeper = `export default {
    on: [{ side: "tenant", apiVersion: "v1", kind: "Namespace" }],
    handle({ subject }, { log }) {
      if (subject !== "${scene.namespace}") return;
      log.info("it is awake");
      return { againInMs: Number.MAX_SAFE_INTEGER };
    },
  };`;
  scene.writeConfig({ config: { functions: [{ module: workspace.write("sleeper/mod.ts", sleeper) }] } });
  await scene.granted();
  const podferry = scene.up();
  await podferry.says("it is awake");
  await scene.launch("meanwhile");
  expect(podferry.output().match(/it is awake/g)).toHaveLength(1);
});
