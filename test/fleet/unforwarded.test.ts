import { NODE, POD } from "../../shared/k8s/mod.ts";
import { KEEP_OFF_MIRRORS } from "../../shared/policy/mod.ts";
import { test, until } from "../support/mod.ts";

test("check and status name the workloads that are stuck on mirrors, and check the pod CIDRs", async ({
  scene,
  expect,
}) => {
  const s = await scene({ nodes: 2, link: { pods: { namespaces: "lent" }, nodes: { taints: [] } } });
  const { tenant, host, namespace } = s;
  const add = (kind: string, name: string, more = {}) => {
    const template = { metadata: { labels: { name } }, spec: s.pod(name).spec };
    const spec = { selector: { matchLabels: { name } }, template, ...more };
    return tenant.create({ apiVersion: "apps/v1", kind, metadata: { namespace, name }, spec });
  };
  await add("DaemonSet", "agent");
  const clusters = Object.fromEntries([tenant, host].map(({ name, kubeconfig }) => [name, { kubeconfig }]));
  const links = [s.link({ pods: { namespaces: "lent" }, nodes: { taints: [] } })];
  const asAdministrator = s.workspace.write("administrator.yaml", JSON.stringify({ clusters, links }));
  const before = await s.cli("check", "--config", asAdministrator);
  expect(before).toMatchObject({ code: 0, stdout: expect.stringContaining(`DaemonSet ${namespace}/agent will have`) });

  s.up();
  const mirror = await until("there is a mirror", () => s.mirror());
  await add("Deployment", "web", { replicas: 3 });
  await tenant.patch({ ...NODE, metadata: mirror.metadata }, { spec: { podCIDR: "10.244.7.0/24" } });
  const isStuck = async () => (await tenant.list(POD, { namespace })).filter(({ status }) => status?.reason);
  await until("all five pods say why they wait", async () => (await isStuck()).length === 5);
  const [check, status] = await Promise.all([s.cli("check"), s.cli("status")]);
  expect(check.stdout).toContain("could not look for webhooks");
  for (const { code, stdout } of [check, status]) {
    expect(code).toBe(0);
    expect(stdout).toContain(
      `DaemonSet ${namespace}/agent has 2 unforwarded pods on mirrors, which blocks its rollouts`,
    );
    expect(stdout).toContain(`Deployment ${namespace}/web has 3 unforwarded pods on mirrors:`);
    expect(stdout).toContain(KEEP_OFF_MIRRORS);
  }
  expect(check.stdout).toMatch(/warn .*pod CIDR.*\n.*fix: .*--cluster-cidr/);
});
