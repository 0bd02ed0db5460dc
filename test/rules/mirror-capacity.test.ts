// What a mirror offers beyond its node's free capacity.
import { NODE } from "../../shared/k8s/mod.ts";
import { test, until } from "../support/mod.ts";
import { isHeldUp } from "./pod-checks.ts";

test("pods that do not run on a mirror take none of its room, and a failed placement steers others away", async ({
  scene: open,
  expect,
}) => {
  const scene = await open({
    link: { nodes: { taints: ["podferry.dev/mirror:NoSchedule"] }, pods: { placementTimeout: "1s" } },
  });
  const podferry = scene.up();
  const allocatable = async () => (await scene.mirror())?.status?.allocatable;
  const before = await until("it is mirrored", allocatable);
  const containers = [{ name: "app", image: "example.test/app:1", resources: { requests: { cpu: before.cpu } } }];

  const operator = await scene.submit("operator", { tolerations: [{ operator: "Exists" }], containers });
  await isHeldUp(scene, operator, "NotForwarded", /by its key/);
  await podferry.says(/Pod \S+\/operator is not forwarded.*DoesNotExist/);
  const tolerations = [{ key: "podferry.dev/mirror", operator: "Exists" }];
  await scene.launch("modest", { tolerations, containers });
  expect((await allocatable())?.cpu).toBe(String(2 * Number(before.cpu)));
  await scene.tenant.delete(operator);
  await until("allocatable is the node's again", async () => (await allocatable())?.cpu === before.cpu);

  await scene.submit("unplaceable", { nodeName: scene.node.name, containers });
  await until("the mirror is avoided", async () =>
    (await scene.tenant.get(NODE, { name: scene.node.name }))?.spec?.taints?.some(
      ({ key, effect }) => key === "podferry.dev/placement-failed" && effect === "PreferNoSchedule",
    ),
  );
});

test("a pod runs on an extended resource that the tenant has added to a mirror", async ({ scene: open, expect }) => {
  const scene = await open();
  const podferry = scene.up();
  const mirror = await until("it is mirrored", () => scene.mirror());
  const dongle = { "example.test/dongle": "1" };
  const setDongles = (count: string | null) =>
    scene.tenant.patch(mirror, { status: { capacity: { "example.test/dongle": count } } }, { subresource: "status" });
  await setDongles("1");
  const limits = { ...dongle, cpu: "1" };
  const pod = await scene.launch("app", {
    containers: [{ name: "app", image: "example.test/app:1", resources: { limits } }],
  });
  expect((await scene.hostPodOf(pod))?.spec.containers[0]?.resources?.limits).toEqual({ cpu: "1" });

  await setDongles(null);
  await until(
    "it is no longer allocatable",
    async () => !(await scene.mirror())?.status?.allocatable?.["example.test/dongle"],
  );
  await scene.tenant.patch(pod, { metadata: { labels: { stage: "late" } } });
  await until("the pod's changes still follow", async () => (await scene.hostPodOf(pod))?.metadata.labels?.stage);
  expect(podferry.output()).not.toContain("refused");
});
