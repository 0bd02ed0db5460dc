// What a host does to a host pod stays done.
import { expect } from "vitest";
import { conditionOf, isTerminating, type KubeObject, type Pod } from "../../shared/k8s/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";
import { stays, test, until } from "../support/mod.ts";
import { type Admission, mutatingWebhook } from "./mutating-webhook.ts";
import { becomes, hasEvent, isHeldUp, minorVersionOf, starts } from "./pod-checks.ts";

function mutation({ operation, object }: Admission): object[] {
  const image = object.spec.containers[0]?.image?.replace("example.test/", "cache.test/");
  const rewrite = { op: "replace", path: "/spec/containers/0/image", value: image };
  if (operation === "UPDATE") return [rewrite];
  return [
    rewrite,
    { op: "add", path: "/spec/containers/-", value: { name: "proxy", image: "cache.test/proxy:1" } },
    { op: "add", path: "/spec/schedulingGates", value: [{ name: "example.test/queue" }] },
  ];
}

test("a webhook's and a LimitRange's changes are neither undone nor fought", async ({ scene: open }) => {
  const scene = await open({ link: { pods: { placementTimeout: "1s" } } });
  const { tenant, host } = scene;
  scene.up();
  await scene.launch("first");
  const namespace = hostNamespace(tenant.name, scene.namespace);
  const limits = [{ type: "Container", default: { cpu: "500m" }, defaultRequest: { cpu: "50m" } }];
  await host.create({
    apiVersion: "v1",
    kind: "LimitRange",
    metadata: { namespace, name: "l" },
    spec: { limits },
  } as KubeObject);
  let admissions = 0;
  const endWebhook = await mutatingWebhook(scene, (admission) => {
    admissions++;
    return mutation(admission);
  });
  try {
    await until("the host applies both", async () => {
      const body = scene.pod("probe", {}, { namespace });
      const { spec } = await host.request<Pod>("POST", `/api/v1/namespaces/${namespace}/pods?dryRun=All`, { body });
      return spec.schedulingGates && spec.containers[0]?.resources?.limits;
    });
    const app = (fields: object) => ({ spec: { containers: [{ name: "app", ...fields }] } });
    const sized = (cpu: string) => ({ resources: { requests: { cpu } } });
    const pod = await scene.submit("app", app({ image: "example.test/app:1", ...sized("100m") }).spec);
    const hostPod = () => until("it has a host pod", () => scene.hostPodOf(pod));

    await isHeldUp(scene, pod, "HostSchedulingGated", /example\.test\/queue/);
    await stays(
      "it waits beyond placementTimeout",
      async () => (await scene.tenantPod(pod))?.status?.phase === "Pending",
    );
    await host.patch(await hostPod(), { spec: { schedulingGates: null } });
    const { status } = await starts(scene, pod);
    expect(status).toMatchObject({ containerStatuses: [{ name: "app" }] });

    const resize = (cpu: string) => tenant.patch(pod, app(sized(cpu)), { type: "strategic", subresource: "resize" });
    if ((await minorVersionOf(tenant)) < 33) return;
    await resize("600m");
    if ((await minorVersionOf(host)) < 33) return hasEvent(scene, pod, "HostRefusedChange", /takes Kubernetes 1\.33/);
    await hasEvent(scene, pod, "HostRefusedChange", /500m/);
    const labels = { track: "canary", stage: "late" };
    await tenant.patch(pod, { metadata: { labels }, ...app({ image: "example.test/app:2" }) }, { type: "strategic" });
    await until(
      "the refusal blocks no other change",
      async () => (await hostPod()).spec.containers[0]?.image === "cache.test/app:2",
    );
    await resize("200m");
    await until("the resize is made and recorded", async () => {
      const before = await hostPod();
      const seen = admissions;
      await stays(
        "nothing is written",
        async () =>
          admissions === seen && (await hostPod()).metadata.resourceVersion === before.metadata.resourceVersion,
      );
      return before.spec.containers[0]?.resources?.requests?.cpu === "200m";
    });
    expect(await hostPod()).toMatchObject({
      metadata: { labels },
      spec: {
        containers: [
          { image: "cache.test/app:2", resources: { requests: { cpu: "200m" }, limits: { cpu: "500m" } } },
          { name: "proxy" },
        ],
      },
    });
  } finally {
    await endWebhook();
  }
});

test("a pod that the host deletes is disrupted, and keeps the host's grace period", async ({ scene: open }) => {
  const scene = await open();
  scene.up();
  const pod = await scene.launch("app", {}, { fate: "never-stops" });
  const hostPod = await until("it has a host pod", () => scene.hostPodOf(pod));
  await scene.host.delete(hostPod, { gracePeriodSeconds: 300 });

  const disrupted = await becomes(scene, pod, "terminates", isTerminating);
  expect(conditionOf(disrupted, "DisruptionTarget")?.status).toBe("True");
  expect(disrupted.metadata.deletionGracePeriodSeconds).toBe(300);
  await scene.setFate(hostPod, "runs");
  await until("it is gone", async () => !(await scene.tenantPod(pod)));
});

test("a pod that is deleted while the host admits its host pod stays until that one is gone", async ({
  scene: open,
}) => {
  const scene = await open({ link: { pods: { placement: "direct" } } });
  scene.up();
  await scene.launch("first");
  const namespace = hostNamespace(scene.tenant.name, scene.namespace);
  let admit: (() => void) | undefined;
  const endWebhook = await mutatingWebhook(scene, async ({ operation, object }) => {
    if (operation === "CREATE" && object.metadata.name === "app") await new Promise<void>((go) => (admit = go));
    return [{ op: "add", path: "/spec/hostname", value: "admitted" }];
  });
  try {
    await until("the host asks the webhook", async () => {
      const body = scene.pod("probe", {}, { namespace });
      const path = `/api/v1/namespaces/${namespace}/pods?dryRun=All`;
      return (await scene.host.request<Pod>("POST", path, { body })).spec.hostname;
    });
    const pod = await scene.submit("app");
    const release = await until("the host pod is being admitted", () => admit);
    await scene.tenant.delete(pod);
    await stays("the tenant pod waits", () => scene.tenantPod(pod));
    release();
    await until("it is gone", async () => !(await scene.tenantPod(pod)));
    expect(await scene.hostPodOf(pod)).toBeUndefined();
  } finally {
    await endWebhook();
  }
});
