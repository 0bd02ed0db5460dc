import { readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { NODE } from "../../shared/k8s/mod.ts";
import { QUICK_RECOVERY, type Run, stays, test, until, useTimers } from "../support/mod.ts";
import { countingProxy } from "./counting-proxy.ts";

useTimers(QUICK_RECOVERY);

const timesSaid = (run: Run, text: string): number => run.output().split(text).length - 1;

test.concurrent("a tenant, a shard and a replica are added with no new list or watch on the host", async ({
  scene,
  expect,
  onTestFinished,
}) => {
  const s = await scene();
  const proxy = await countingProxy(s, s.host);
  onTestFinished(proxy.close);
  const clusters = {
    [s.tenant.name]: { kubeconfig: s.tenant.kubeconfig },
    [s.spare.name]: { kubeconfig: s.spare.kubeconfig },
    [s.host.name]: { kubeconfig: proxy.kubeconfig },
  };
  s.writeConfig({ config: { clusters } });
  const first = s.up();
  const before = await s.hostPodOf(await s.launch("before"));
  const sweeps = [...proxy.sweeps];
  expect(sweeps.filter((url) => /^\/api\/v1\/pods\?.*watch=/.test(url))).toHaveLength(1);

  s.writeConfig({ config: { clusters, links: [s.link(), s.link({ tenant: s.spare.name, shard: "vip" })] } });
  await Promise.all([first.says("reloaded the config"), s.granted()]);
  const vipMirror = () => s.spare.get(NODE, { name: s.node.name });
  await stays("the shard is left alone", async () => !(await vipMirror()), 1000);
  s.up("--shard", "vip");
  const replica = s.up();
  await Promise.all([until("the shard's tenant has its mirror", vipMirror), replica.says("host's side is running")]);
  await s.launch("shared");
  expect(proxy.sweeps).toEqual(sweeps);
  expect(timesSaid(first, "host's side is running")).toBe(1);

  await first.stop("SIGKILL");
  await s.launch("after");
  expect((await s.hostPodOf("before"))?.metadata.uid).toBe(before?.metadata.uid);
});

test.concurrent("the config reloads as a mounted ConfigMap does and on SIGHUP, but not when broken", async ({
  scene,
  workspace,
  expect,
}) => {
  const s = await scene();
  const mount = join(workspace.folder, "mount");
  /** As the kubelet does it: the file is a link through `..data`, which is itself swapped for another link. */
  const publish = (version: string, text: string): void => {
    workspace.write(`mount/..${version}/podferry.yaml`, text);
    symlinkSync(`..${version}`, join(mount, "..new"));
    renameSync(join(mount, "..new"), join(mount, "..data"));
  };
  const labelled = (edition: string) =>
    readFileSync(s.writeConfig({ link: { nodes: { labels: { edition } } } }), "utf8");
  const shows = (edition: string) =>
    until(`the mirror shows ${edition}`, async () => (await s.mirror())?.metadata.labels?.edition === edition);

  publish("1", labelled("first"));
  symlinkSync("..data/podferry.yaml", join(mount, "podferry.yaml"));
  const up = s.up("--config", join(mount, "podferry.yaml"));
  await shows("first");
  publish("2", labelled("second"));
  await shows("second");

  up.signal("SIGHUP");
  await until("it has reloaded again", () => timesSaid(up, "reloaded the config") === 2);

  publish("3", labelled("third").replace("links:", "lynx:"));
  await up.says(/the old one stays.*lynx/s);
  await s.launch("app");
  expect((await s.mirror())?.metadata.labels?.edition).toBe("second");
});

test.concurrent("a SIGHUP that comes during the start is a reload too", async ({ scene, workspace }) => {
  const s = await scene({ nodes: 0 });
  const source = `
    if (!process.env.HUNG_UP) process.kill(process.pid, (process.env.HUNG_UP = "SIGHUP"));
    export default { on: [{ side: "tenant", apiVersion: "v1", kind: "Node" }], handle() {} };`;
  s.writeConfig({ config: { functions: [{ module: workspace.write("hang-up.mjs", source) }] } });
  await s.up().says("reloaded the config");
});
