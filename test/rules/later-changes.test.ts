// What the tenant does after a pod has started reaches the host.
import { expect } from "vitest";
import { CONFIG_MAP, type Pod, SERVICE } from "../../shared/k8s/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";
import { test, until } from "../support/mod.ts";
import { becomes, starts } from "./pod-checks.ts";

test("gates, tolerations, a debugger, an adoption and Services follow a running pod", async ({ scene: open }) => {
  const scene = await open();
  const { tenant, host, namespace } = scene;
  const onHost = (name: string) => ({ namespace: hostNamespace(tenant.name, namespace), name });
  scene.up();
  const [settings, owner] = await Promise.all([
    tenant.create({ ...CONFIG_MAP, metadata: { namespace, name: "settings" }, data: { a: "1" } }),
    tenant.create({ ...CONFIG_MAP, metadata: { namespace, name: "owner" } }),
  ]);
  const gate = "example.test/registered";
  const pod = await scene.submit("app", {
    readinessGates: [{ conditionType: gate }],
    volumes: [{ name: "v", configMap: { name: "settings" } }],
  });
  const follows = (what: string, check: (hostPod: Pod) => unknown) =>
    until(`${what} follows`, () => scene.hostPodOf(pod).then((hostPod) => hostPod && check(hostPod)));
  const change = (patch: object, subresource?: string) => tenant.patch(pod, patch, { type: "strategic", subresource });

  await becomes(scene, pod, "runs", ({ status }) => status?.phase === "Running");
  await change({ status: { conditions: [{ type: gate, status: "True" }] } }, "status");
  await starts(scene, pod);

  const tolerations = [...(pod.spec.tolerations ?? []), { key: "late", operator: "Exists" }];
  const ownerReferences = [{ ...CONFIG_MAP, name: "owner", uid: owner.metadata.uid, controller: true }];
  await change({ metadata: { ownerReferences }, spec: { tolerations, activeDeadlineSeconds: 900 } });
  await follows("the toleration", ({ spec }) => spec.tolerations?.some(({ key }) => key === "late"));
  await follows("the deadline", ({ spec }) => spec.activeDeadlineSeconds === 900);
  expect(await follows("the adoption", ({ metadata }) => metadata.ownerReferences)).toMatchObject([
    { kind: "Namespace", name: onHost("app").namespace, controller: true },
  ]);

  await tenant.delete(settings);
  await until("the ConfigMap's copy is emptied", async () => !(await host.get(CONFIG_MAP, onHost("settings")))?.data);
  await change(
    { spec: { ephemeralContainers: [{ name: "debug", image: "example.test/debug:1" }] } },
    "ephemeralcontainers",
  );
  await follows("the debugger", ({ spec }) => spec.ephemeralContainers?.length);

  const web = { ...SERVICE, metadata: { namespace, name: "web" } };
  await tenant.create({ ...web, spec: { type: "NodePort", ports: [{ port: 80 }] } });
  expect((await until("the Service is copied", () => host.get(SERVICE, onHost("web")))).spec.type).toBe("ClusterIP");
  await tenant.delete(web);
  await tenant.create({ ...web, spec: { clusterIP: "None" } });
  await until("it turns headless", async () => (await host.get(SERVICE, onHost("web")))?.spec.clusterIP === "None");
});
