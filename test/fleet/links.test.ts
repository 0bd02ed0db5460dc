import { NODE, POD, type Pod } from "../../shared/k8s/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";
import { LABEL } from "../../shared/protocol/mod.ts";
import { isReady, type SceneCluster, test, until } from "../support/mod.ts";

async function launch(tenant: SceneCluster, pod: Pod): Promise<Pod> {
  const created = await tenant.create(pod);
  await until(`${tenant.name}'s pod is Ready`, async () => isReady((await tenant.get(POD, pod.metadata)) ?? pod));
  return created;
}

test.concurrent("tenants share a host by linkDefaults, each with its own nodes, names, labels and taints", async ({
  scene,
  expect,
}) => {
  const s = await scene({ nodes: 0 });
  const tenants = [s.tenant, s.spare];
  const [shared] = await Promise.all([
    s.addNode({ labels: { team: "all" } }),
    ...tenants.map(({ name }) => s.addNode({ name: `for-${name}`, labels: { team: name } })),
    s.addNamespace({ on: s.spare }),
  ]);
  const nodes = {
    selector: `test.example/pool=${s.id},team in (all, {tenant})`,
    name: "{host}-{node}",
    labels: { "lent-to": "{tenant}" },
    taints: ["burst=true:NoSchedule"],
  };
  const clusters = Object.fromEntries([...tenants, s.host].map(({ name, kubeconfig }) => [name, { kubeconfig }]));
  const links = tenants.map(({ name }) => ({ tenant: name }));
  s.writeConfig({ config: { clusters, linkDefaults: { host: s.host.name, nodes }, links } });
  s.up();

  const mirrorName = `${s.host.name}-${shared.name}`;
  const spec = { nodeSelector: { ...s.pool, team: "all" }, tolerations: [{ key: "burst", operator: "Exists" }] };
  for (const tenant of tenants) {
    const hostPod = await s.hostPodOf(await launch(tenant, s.pod("same-name", spec)));
    expect(hostPod?.metadata.namespace).toBe(hostNamespace(tenant.name, s.namespace));
    expect(hostPod?.spec.nodeName).toBe(shared.name);

    await until("its own node is mirrored", () => tenant.get(NODE, { name: `${s.host.name}-for-${tenant.name}` }));
    const mirrors = await tenant.list(NODE, { labelSelector: `${LABEL.host}=${s.host.name}` });
    expect(mirrors.map(({ metadata }) => metadata.labels?.team).sort()).toEqual(["all", tenant.name]);
    const mirror = mirrors.find(({ metadata }) => metadata.name === mirrorName);
    expect(mirror?.metadata.labels).toMatchObject({ "lent-to": tenant.name, "kubernetes.io/hostname": mirrorName });
    expect(mirror?.spec?.taints).toContainEqual({ key: "burst", value: "true", effect: "NoSchedule" });
  }
  for (const tenant of tenants) {
    const subjects = async () => (await tenant.get(NODE, { name: mirrorName }))?.status?.allocatable?.pods;
    await until("the other tenant's pod counts as taken", async () => (await subjects()) === "109");
  }
});

test.concurrent("two clusters lend to each other, and no mirror is mirrored back", async ({ scene, expect }) => {
  const s = await scene({ nodes: 0 });
  const left = s.host;
  const right = s.spare;
  const [ofLeft, ofRight] = await Promise.all([
    s.addNode({ on: left }),
    s.addNode({ on: right }),
    s.addNamespace({ on: left }),
    s.addNamespace({ on: right }),
  ]);
  const directions = [
    { tenant: left, host: right, node: ofRight },
    { tenant: right, host: left, node: ofLeft },
  ];
  const nodes = { name: "lent-{node}" };
  const links = directions.map(({ tenant, host }) => s.link({ tenant: tenant.name, host: host.name, nodes }));
  s.writeConfig({ config: { links } });
  s.up();

  for (const { tenant, host, node } of directions) {
    const spec = { nodeSelector: { [LABEL.host]: host.name }, tolerations: [{ operator: "Exists" }] };
    const pod = await launch(tenant, s.pod("visitor", spec));
    expect((await s.hostPodOf(pod, host))?.spec.nodeName).toBe(node.name);
  }
  for (const { tenant, host, node } of directions) {
    const mirrors = await tenant.list(NODE, { labelSelector: `${LABEL.host}=${host.name}` });
    expect(mirrors.map(({ metadata }) => metadata.name)).toEqual([`lent-${node.name}`]);
  }
});

test.concurrent("one cluster under two names is refused, whatever its kubeconfigs are called", async ({
  scene,
  expect,
}) => {
  const s = await scene({ nodes: 0 });
  const { stdout: copy } = await s.kubectl(s.host, "config", "view", "--raw");
  const clusters = {
    dev: { kubeconfig: s.tenant.kubeconfig },
    east: { kubeconfig: s.host.kubeconfig },
    twin: { kubeconfig: s.workspace.write("twin.kubeconfig", copy) },
  };
  const links = [s.link({ tenant: "dev", host: "east" }), s.link({ tenant: "dev", host: "twin" })];
  s.writeConfig({ config: { clusters, links } });
  await s.granted();
  const up = s.up();
  await up.says('"east" and "twin" are two names for the same cluster');
  expect(await s.cli("up", "--shard", "vip")).toMatchObject({ code: 2, stderr: expect.stringContaining('"vip"') });
});
