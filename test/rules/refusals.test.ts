// A pod that cannot run says why under a stable reason, holds up no other, and starts once the cause is gone.
import { expect } from "vitest";
import {
  CONFIG_MAP,
  conditionOf,
  type Kind,
  type KubeObject,
  NAMESPACE,
  NODE,
  POD,
  type Pod,
  type PodSpec,
  SECRET,
} from "../../shared/k8s/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";
import { type Scene, startNats, stays, test, until } from "../support/mod.ts";
import { becomes, isHeldUp, minorVersionOf, starts } from "./pod-checks.ts";

const QUOTA: Kind<KubeObject & { spec: object; status?: { used?: object } }> = {
  apiVersion: "v1",
  kind: "ResourceQuota",
};
const DAEMON_SET = { apiVersion: "apps/v1", kind: "DaemonSet" };
const PATCH = "podferry.dev/patch";
const APP = { name: "app", image: "example.test/app:1" };

/** Resolves, once a first pod runs, with its host namespace. */
async function upAndRunning(scene: Scene): Promise<string> {
  scene.up();
  await scene.launch("first");
  return hostNamespace(scene.tenant.name, scene.namespace);
}

test("what a pod's owner can put right", async ({ scene: open }) => {
  const scene = await open({ link: { pods: { patchAnnotation: true, namespaces: "!at-home" } } });
  const { tenant, host, namespace } = scene;
  const onHost = await upAndRunning(scene);
  const patchOwn = (pod: Pod, patch: string) => tenant.patch(pod, { metadata: { annotations: { [PATCH]: patch } } });

  const story = async (
    submitted: Promise<Pod>,
    reason: string,
    cause: RegExp,
    lift: (pod: Pod) => Promise<unknown>,
  ) => {
    const pod = await submitted;
    await isHeldUp(scene, pod, reason, cause);
    expect(await scene.hostPodOf(pod)).toBeUndefined();
    await lift(pod);
    await starts(scene, pod);
  };
  const containers = [{ ...APP, volumeMounts: [{ name: "v", mountPath: "/v" }] }];
  const secret = (secretName: string, optional = false): Partial<PodSpec> => ({
    containers,
    volumes: [{ name: "v", secret: { secretName, optional } }],
  });
  const hostsOwn = await host.create({ ...SECRET, metadata: { namespace: onHost, name: "hosts-own" } });
  const atHome = await scene.addNamespace({ suffix: "home", labels: { "at-home": "yes" } });
  const old = await scene.launch("reused", {}, { fate: "never-stops" });
  const oldHostPod = await until("it has a host pod", () => scene.hostPodOf(old));
  await tenant.delete(old, { gracePeriodSeconds: 0 });
  const claiming = { nodeName: scene.node.name, resourceClaims: [{ name: "gpu", resourceClaimName: "gpu" }] };
  const taken = await scene.addNamespace({ suffix: "taken" });
  const squatter = await host.create({ ...NAMESPACE, metadata: { name: hostNamespace(tenant.name, taken) } });
  const hasClaims = (await minorVersionOf(tenant)) >= 34;

  await Promise.all([
    story(scene.submit("kept", {}, { namespace: atHome }), "NotForwarded", /pods\.namespaces/, () =>
      tenant.patch({ ...NAMESPACE, metadata: { name: atHome } }, { metadata: { labels: { "at-home": null } } }),
    ),
    story(
      scene.submit("misshapen", {}, { annotations: { [PATCH]: "spec: { tolerations: all }" } }),
      "InvalidPatch",
      /tolerations must be a list/,
      (pod) => patchOwn(pod, ""),
    ),
    hasClaims &&
      story(scene.submit("claiming", claiming), "ResourceClaimNotAllowed", /gpu/, (pod) =>
        patchOwn(pod, "spec: { resourceClaims: null }"),
      ),
    story(
      scene.submit("early", { containers, volumes: [{ name: "v", configMap: { name: "late" } }] }),
      "MissingReference",
      /ConfigMap late/,
      () => tenant.create({ ...CONFIG_MAP, metadata: { namespace, name: "late" } }),
    ),
    story(scene.submit("astray", secret("other/login")), "MissingReference", /other\/login/, (pod) =>
      patchOwn(pod, "spec: { volumes: [{ name: v, secret: { optional: true } }] }"),
    ),
    story(scene.submit("grasping", secret("hosts-own", true)), "HostObjectInTheWay", /hosts-own/, () =>
      host.delete(hostsOwn),
    ),
    story(
      scene.submit("homeless", {}, { namespace: taken }),
      "HostObjectInTheWay",
      new RegExp(squatter.metadata.name),
      () =>
        host.patch(squatter, {
          metadata: { labels: { "podferry.dev/tenant": tenant.name, "podferry.dev/tenant-namespace": taken } },
        }),
    ),
    story(scene.submit("reused"), "PreviousPodStopping", /earlier pod/, () => scene.setFate(oldHostPod, "runs")),
  ]);
});

test("what a link's policy refuses, until it is changed", async ({ scene: open }) => {
  const scene = await open();
  const { tenant, id } = scene;
  await upAndRunning(scene);
  const system = { namespace: "kube-system", labelSelector: `app=${id}` };
  const labels = { app: id };
  const template = { metadata: { labels }, spec: scene.pod("agent").spec };
  const daemonSet = { ...DAEMON_SET, metadata: { namespace: system.namespace, name: id } };
  await tenant.create({ ...daemonSet, spec: { selector: { matchLabels: labels }, template } } as KubeObject);
  try {
    const [agent, stored, privileged] = await Promise.all([
      until("the DaemonSet has a pod", async () => (await tenant.list(POD, system))[0]),
      scene.submit("stored", { volumes: [{ name: "data", nfs: { server: "nfs.example", path: "/" } }] }),
      scene.submit("privileged", { containers: [{ ...APP, securityContext: { privileged: true } }] }),
    ]);
    await Promise.all([
      isHeldUp(scene, agent, "NotForwarded", /pods\.systemDaemonSets/),
      isHeldUp(scene, stored, "VolumeNotAllowed", /data is of type nfs/),
      isHeldUp(scene, privileged, "HostRefused", /PodSecurity "baseline/),
    ]);
    scene.writeConfig({ link: { pods: { systemDaemonSets: true, volumes: ["nfs"], security: "privileged" } } });
    await Promise.all([agent, stored, privileged].map((pod) => starts(scene, pod)));
  } finally {
    await tenant.delete(daemonSet);
    for (const pod of await tenant.list(POD, system)) await tenant.delete(pod, { gracePeriodSeconds: 0 });
  }
});

test("what the host has no room for", async ({ scene: open }) => {
  const scene = await open({ nodes: 2, link: { pods: { placementTimeout: "3s" } } });
  const { host } = scene;
  const namespace = await upAndRunning(scene);
  const [nodeName, second = ""] = scene.nodes.map(({ name }) => name);
  const quota = await host.create({ ...QUOTA, metadata: { namespace, name: "q" }, spec: { hard: { secrets: "1" } } });
  await until("the quota counts", async () => (await host.get(QUOTA, quota.metadata))?.status?.used);

  // The first pod's tokens have taken the one Secret.
  const tokenless = await scene.submit("tokenless", { nodeName });
  await isHeldUp(scene, tokenless, "HostRefusedToken", /exceeded quota/);
  await host.delete(quota);

  const huge = await scene.submit("huge", {
    nodeName,
    containers: [{ ...APP, resources: { requests: { cpu: "64" } } }],
  });
  const failed = await becomes(scene, huge, "fails", ({ status }) => status?.phase === "Failed");
  expect(failed.status).toMatchObject({
    reason: "HostUnschedulable",
    message: expect.stringMatching(/Insufficient cpu/),
  });
  expect(conditionOf(failed, "DisruptionTarget")?.status).toBe("True");
  await until("its host pod is removed", async () => !(await scene.hostPodOf(huge)));
  await stays("it is not made again", async () => !(await scene.hostPodOf(huge)), 1000);
  await starts(scene, tokenless);

  await scene.launch("holder", { nodeName: second });
  const relabel = (labels: object) => host.patch({ ...NODE, metadata: { name: second } }, { metadata: { labels } });
  await relabel(Object.fromEntries(Object.keys(scene.pool).map((key) => [key, `${scene.id}-withdrawn`])));
  await until("the mirror is cordoned", async () => (await scene.mirror(second))?.spec?.unschedulable);
  const late = await scene.submit("late", { nodeName: second });
  await isHeldUp(scene, late, "NodeNotLent", new RegExp(second));
  await relabel(scene.pool);
  await starts(scene, late);
});

test("what NATS cannot carry", async ({ scene: open, workspace }) => {
  const scene = await open();
  const { url } = await startNats(workspace, "narrow", { maxPayload: "128KB" });
  scene.writeConfig({ config: { nats: { url } } });
  scene.up();
  const pod = await scene.submit("bulky", {}, { annotations: { bulk: "x".repeat(200_000) } });
  await isHeldUp(scene, pod, "TooLarge", /max_payload/);
  await scene.tenant.patch(pod, { metadata: { annotations: { bulk: null } } });
  await starts(scene, pod);
});
