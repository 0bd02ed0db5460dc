// A pod's token Secret is on the host before its host pod, and only for as long as that needs it.
import { expect } from "vitest";
import { EVENT, type Kind, type KubeObject, type Pod, SECRET } from "../../shared/k8s/mod.ts";
import { hostNamespace, tokenSecretName } from "../../shared/policy/mod.ts";
import { stays, test, until } from "../support/mod.ts";
import { mutatingWebhook } from "./mutating-webhook.ts";
import { isHeldUp, starts } from "./pod-checks.ts";

const QUOTA: Kind<KubeObject & { spec: object; status?: { used?: object } }> = {
  apiVersion: "v1",
  kind: "ResourceQuota",
};

test("the Secret comes first, and none is left by a pod that is refused, ends or goes", async ({ scene: open }) => {
  const scene = await open();
  const { tenant, host } = scene;
  const namespace = hostNamespace(tenant.name, scene.namespace);
  const secretOf = (uid = "") => host.get(SECRET, { namespace, name: tokenSecretName(uid) });
  const hasNoSecret =
    ({ metadata }: Pod) =>
    async () =>
      !(await secretOf(metadata.uid));
  scene.up();
  const first = await scene.launch("first");

  const admitted = new Map<string, boolean>();
  const endWebhook = await mutatingWebhook(scene, async ({ operation, object: { metadata } }) => {
    const uid = metadata.labels?.["podferry.dev/tenant-uid"];
    if (operation === "CREATE") admitted.set(metadata.name, (await secretOf(uid)) !== undefined);
    return [{ op: "add", path: "/metadata/annotations", value: metadata.annotations ?? {} }];
  });
  let pods: Pod[];
  try {
    await until("the host asks the webhook", async () => {
      const body = scene.pod("probe", {}, { namespace });
      await host.request("POST", `/api/v1/namespaces/${namespace}/pods?dryRun=All`, { body });
      return admitted.delete("probe");
    });
    pods = await Promise.all(["ending", "long.".repeat(40).concat("name")].map((name) => scene.launch(name)));
    expect([...admitted.values()]).toEqual([true, true]);
  } finally {
    await endWebhook();
  }
  const [ending, deleted] = pods as [Pod, Pod];

  const quota = await host.create({ ...QUOTA, metadata: { namespace, name: "q" }, spec: { hard: { pods: "1" } } });
  await until("the quota counts", async () => (await host.get(QUOTA, quota.metadata))?.status?.used);
  await scene.setFate(await until("it has a host pod", () => scene.hostPodOf(ending)), "exits-0");
  await tenant.delete(deleted, { gracePeriodSeconds: 0 });
  const sources = Array.from({ length: 32 }, (_, index) => ({ serviceAccountToken: { path: `t${index}` } }));
  const greedy = await scene.submit("greedy", { volumes: [{ name: "v", projected: { sources } }] });
  const refused = await scene.submit("refused");
  await isHeldUp(scene, greedy, "TooLarge", /33 service account tokens, and the limit is 32/);
  await isHeldUp(scene, refused, "HostRefused", /quota/);
  for (const pod of [ending, deleted, greedy, refused]) await until(`${pod.metadata.name} has none`, hasNoSecret(pod));
  await stays("a retry makes none", hasNoSecret(refused), 1500);
  expect(await secretOf(first.metadata.uid)).toBeDefined();

  await host.delete(quota);
  await starts(scene, refused);
  const fieldSelector = "reason=Scheduled,involvedObject.name=first";
  expect(await tenant.list(EVENT, { namespace: scene.namespace, fieldSelector })).toHaveLength(1);
}, 180_000);
