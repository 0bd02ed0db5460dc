import { copyFileSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../../infra/programs/mod.ts";
import { NODE } from "../../shared/k8s/mod.ts";
import { test, until, useTimers } from "../support/mod.ts";

useTimers({ unusableClusterRetryMs: 500, configPollMs: 300 });

test("a cluster's unusable kubeconfig holds up only its links, and shows as a refused reload does", async ({
  scene,
  expect,
}) => {
  const s = await scene();
  const { tenant, spare, host, workspace } = s;
  const lateLink = s.link({ tenant: spare.name });
  const written = readFileSync(s.writeConfig({ config: { links: [s.link(), lateLink] } }), "utf8");
  const kubeconfigOf = (name: string): string => join(workspace.folder, s.id, `${name}.kubeconfig`);
  const late = kubeconfigOf(spare.name);
  renameSync(late, `${late}.away`);
  const address = `127.0.0.1:${await freePort()}`;
  const metrics = async () => (await fetch(`http://${address}/metrics`)).text();
  const status = async () => JSON.parse((await s.cli("status", "-o", "json")).stdout);

  const alone = await s.cli("up", "--cluster", spare.name);
  expect(alone, "with no link that can start").toMatchObject({ code: 2, stderr: expect.stringContaining(late) });
  const up = s.up("--listen", address);
  await s.launch("first");
  expect((await status()).links).toMatchObject([
    { state: "running" },
    { state: "down", why: expect.stringContaining(late) },
  ]);
  expect(await metrics()).toContain(`podferry_cluster_config_ok{cluster="${spare.name}"} 0`);
  expect(await metrics()).toContain(`podferry_link_open{link="${spare.name}:${host.name}",side="tenant"} 0`);

  // A reload finds the running tenant's kubeconfig gone, and the late one's pointing at the host.
  const own = kubeconfigOf(tenant.name);
  renameSync(own, `${own}.away`);
  up.signal("SIGHUP");
  await up.says(`${tenant.name} runs on as it was`);
  copyFileSync(kubeconfigOf(host.name), late);
  await up.says("two names for the same cluster");
  await s.launch("second");
  expect(up.output().split("tenant's side is running")).toHaveLength(2);

  for (const file of [own, late]) renameSync(`${file}.away`, file);
  await until("the late tenant has its mirror", () => spare.get(NODE, { name: s.node.name }));
  expect(await metrics()).not.toMatch(/podferry_cluster_config_ok\S+ 0/);

  workspace.write(`${s.id}/podferry.yaml`, `${written}functions: [{ module: absent.ts }]\n`);
  await up.says("the old one stays");
  // On a busy machine, a process may answer the roll call too late for one status.
  const refused = await until("status shows the refusal", async () => {
    const { refusedReloads } = await status();
    return refusedReloads.length > 0 && refusedReloads;
  });
  expect(refused).toMatchObject([{ error: expect.stringContaining("absent.ts") }]);
  expect(await metrics()).toContain("podferry_config_reload_ok 0");
  workspace.write(`${s.id}/podferry.yaml`, written);
  await until("the refusal is over", async () => (await metrics()).includes("podferry_config_reload_ok 1"));
});
