import { parseAllDocuments } from "yaml";
import { BUDGET, NETWORK_POLICY } from "../../infra/commands/not-carried/kinds.ts";
import type { Status } from "../../infra/commands/status/mod.ts";
import { INGRESS, type Kind, SERVICE } from "../../shared/k8s/mod.ts";
import { test, until } from "../support/mod.ts";

const WEB = { app: "web" };

test("check and status count what is not carried, and say where they could not look", async ({ scene, expect }) => {
  const s = await scene();
  const { namespace, tenant } = s;
  const make = (kind: Kind, spec: object) => tenant.create({ ...kind, metadata: { namespace, name: "web" }, spec });
  const status = async (): Promise<Status> => JSON.parse((await s.cli("status", "-o", "json")).stdout);
  const keysIn = ({ notCarried }: Status): string[] => notCarried.map(({ key, count }) => `${key} ${count}`).sort();
  await Promise.all([
    s.submit(
      "web",
      { volumes: [{ name: "v", persistentVolumeClaim: { claimName: "\u001b[2Jdata" } }] },
      { labels: WEB },
    ),
    make(SERVICE, { type: "LoadBalancer", selector: WEB, ports: [{ port: 80 }] }),
    make(INGRESS, { defaultBackend: { service: { name: "web", port: { number: 80 } } } }),
    make(NETWORK_POLICY, { podSelector: {} }),
    make(BUDGET, { minAvailable: 1, selector: { matchLabels: WEB } }),
  ]);

  const user = `podferry-${s.id}`;
  const [confined, checked, rbac] = await Promise.all([
    status(),
    s.cli("check"),
    s.cli("rbac", "--cluster", tenant.name, "--inspect", "--name", `${user}-inspect`, "--user", user),
  ]);
  expect(keysIn(confined)).toEqual(["expose.loadBalancers 1", "storage 1"]);
  expect(confined.uncounted).toMatchObject([
    { kinds: expect.arrayContaining(["Ingress", "NetworkPolicy", "PodDisruptionBudget"]) },
  ]);
  expect(checked.code).toBe(0);
  expect(checked.stdout).toMatch(/1 PersistentVolumeClaim .*storage: true.*could not look for .*Ingresses.*--inspect/s);
  expect(checked.stdout).not.toContain("\u001b");

  await s.addRoles(
    tenant,
    parseAllDocuments(rbac.stdout).map((document) => document.toJS()),
  );
  const allowed = await until("all is counted", async () => {
    const now = await status();
    return now.uncounted.length === 0 ? now : undefined;
  });
  expect(keysIn(allowed)).toEqual([
    "expose.ingressClass 1",
    "expose.loadBalancers 1",
    "network.policies 1",
    "pods.budgets 1",
    "storage 1",
  ]);
  const { stdout } = await s.cli("status");
  expect(stdout).toContain(`1 NetworkPolicy that forwarded pods depend on is not carried (${namespace}/web)`);
});
