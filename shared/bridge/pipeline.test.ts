import { expect, test } from "vitest";
import { linkOf, mirrorOf, named, namespaceOf, RecordingPipeline, WIDGET } from "../../test/support/pipeline.ts";
import { sampleLink, samplePod } from "../../test/support/samples.ts";
import { CONFIG_MAP, NODE, POD, parseSelector } from "../k8s/mod.ts";
import { linkLane } from "../protocol/mod.ts";
import { routingTable } from "../routing/mod.ts";

const link = sampleLink({ pods: { namespaces: parseSelector("lent") } });
const widget = (labels = {}, uid = "u1") => ({
  ...WIDGET,
  metadata: { namespace: "shop", name: "w", uid, labels },
  spec: {},
});
const copier = (trigger = {}) => named("f", { on: [{ side: "tenant", ...WIDGET, ...trigger }], writes: "host" });
const W = "widget_example_test_v1.shop.w";

function tenantWith(functions = [], links = [link]) {
  const pipeline = new RecordingPipeline(routingTable("dev", links, functions));
  for (const object of [namespaceOf("shop", { lent: "" }), mirrorOf("east")]) pipeline.set(object);
  pipeline.listAll();
  return pipeline;
}

test("what is derived from a pod is published ahead of it", () => {
  const pipeline = tenantWith();
  expect(pipeline.stepsOf(() => pipeline.set(samplePod({ spec: { imagePullSecrets: [{ name: "login" }] } })))).toEqual([
    "dev_east_tenant put reference_podferry_dev_v1.shop.secret_login",
    "dev_east_tenant put serviceset_podferry_dev_v1.=.shop",
    "dev_east_tenant put pod.shop.web",
  ]);
});

test("a pod moves to its link's lane when its mirror comes, and stays there while that is remade", () => {
  const pipeline = tenantWith();
  pipeline.set(samplePod({ spec: { nodeName: "n2" } }));
  expect(pipeline.stepsOf(() => pipeline.set(mirrorOf("east", "n2")), / pod/)).toEqual([
    "dev_east_tenant put pod.shop.web",
    "dev withdraw (silent) pod.shop.web",
  ]);
  pipeline.delete(NODE, "n2");
  expect(pipeline.held.has("dev_east_tenant pod.shop.web")).toBe(true);
});

test.each([
  ["with no where, silently", {}, (pipeline) => pipeline.set(namespaceOf("shop")), "silent"],
  [
    "by where, as a deletion",
    { where: ({ metadata }) => !metadata.labels.off },
    (pipeline) => pipeline.set(widget({ off: "1" })),
    "tombstone",
  ],
])("an object leaves a lane %s", (_how, trigger, act, departure) => {
  const pipeline = tenantWith([copier(trigger)]);
  pipeline.set(widget());
  expect(pipeline.stepsOf(() => act(pipeline), /widget/)).toEqual([`dev_east_tenant withdraw (${departure}) ${W}`]);
});

test("a name that another object has taken ends the first one", () => {
  const pipeline = tenantWith([copier()]);
  pipeline.set(widget());
  expect(pipeline.stepsOf(() => pipeline.set(widget({}, "u2")))).toEqual([
    `dev_east_tenant delete ${W}`,
    `dev_east_tenant put ${W}`,
  ]);
});

test("a new link is filled from the store, and its list is marked complete after that", () => {
  const pipeline = tenantWith([copier()]);
  pipeline.set(widget());
  const west = linkOf("dev", "west");
  pipeline.setTable(routingTable("dev", [link, west], [copier()]));
  expect(pipeline.stepsOf(() => pipeline.open(linkLane(west, "tenant")), /west.*widget/i)).toEqual([
    `dev_west_tenant put later ${W}`,
    "dev_west_tenant listed Widget",
  ]);
});

test("what was watched for its metadata alone never passes for the whole object", () => {
  const pipeline = tenantWith();
  pipeline.set({ ...CONFIG_MAP, metadata: { namespace: "shop", name: "settings" } });
  const reader = named("f", { on: [{ side: "tenant", ...CONFIG_MAP }], writes: "host" });
  expect(pipeline.stepsOf(() => pipeline.setTable(routingTable("dev", [link], [reader])), /configmap/i)).toEqual([]);
  expect(pipeline.isListed(CONFIG_MAP)).toBe(false);
});

test("a host keeps only the sums of other people's pods", () => {
  const pipeline = new RecordingPipeline(routingTable("east", [link], []));
  pipeline.listAll();
  expect(pipeline.stepsOf(() => pipeline.set(samplePod()))).toEqual(["east put nodeusage_podferry_dev_v1.=.n1"]);
  expect([...pipeline.storeOf(POD).select(() => true)]).toEqual([]);
});
