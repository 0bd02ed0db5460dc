import { expect, test } from "vitest";
import { mirrorOf, namespaceOf, RecordingPipeline } from "../../../test/support/pipeline.ts";
import { sampleLink, samplePod } from "../../../test/support/samples.ts";
import { isAmong, NAMESPACE, NODE, POD, type Pod, parseSelector, SERVICE } from "../../k8s/mod.ts";
import { ANNOTATION, REFERENCE, SERVICE_SET } from "../../protocol/mod.ts";
import { routingTable } from "../../routing/mod.ts";
import { MOST_CONFIGS } from "../references.ts";

const link = sampleLink({ pods: { namespaces: parseSelector("lent") } });
const lentShop = namespaceOf("shop", { lent: "" });

/** A tenant with one Service in `shop`. `derived` gives the References and sets in its link's lane, by name. */
function setUp({ knowsAllPods = true } = {}) {
  const pipeline = new RecordingPipeline(routingTable("dev", [link], []));
  pipeline.set({ ...SERVICE, metadata: { namespace: "shop", name: "web", resourceVersion: "1" } });
  pipeline.listAll(...(knowsAllPods ? [] : [POD]));
  const track = (pod: Pod, node = "n1"): void => {
    const { metadata } = mirrorOf("east", `mirror-of-${pod.metadata.name}`);
    pipeline.set({ ...NODE, metadata: { ...metadata, annotations: { [ANNOTATION.node]: node } } });
    if (!pipeline.storeOf(NAMESPACE).objects.has("shop")) pipeline.set(lentShop);
    pipeline.set({ ...pod, spec: { ...pod.spec, nodeName: metadata.name } });
  };
  const derived = () =>
    Object.fromEntries(
      [...pipeline.held.values()]
        .filter((each) => isAmong([REFERENCE, SERVICE_SET], each))
        .map((each) => [each.metadata.name, each]),
    );
  return { pipeline, track, derived };
}

const pulling = (...names: string[]) => ({ imagePullSecrets: names.map((name) => ({ name })) });

test("a name that cannot exist is not published, whichever field has it", () => {
  const { track, derived } = setUp();
  for (const name of ["a".repeat(5000), "other/login", "a b", ">"]) {
    const volumes = [
      {
        name: "a",
        configMap: { name },
        secret: { secretName: name },
        csi: { driver: "d", nodePublishSecretRef: { name } },
      },
      { name: "b", projected: { sources: [{ configMap: { name } }, { secret: { name } }] } },
    ];
    const env = [{ name: "A", valueFrom: { secretKeyRef: { name, key: "k" }, configMapKeyRef: { name, key: "k" } } }];
    const containers = [{ name: "app", env, envFrom: [{ secretRef: { name } }, { configMapRef: { name } }] }];
    const annotations = { [ANNOTATION.patch]: JSON.stringify({ spec: pulling(`${name}b/`) }) };
    track(samplePod({ metadata: { annotations }, spec: { volumes, containers, ...pulling(name) } }), name);
    expect(derived()).toEqual({ shop: expect.objectContaining({ nodes: [] }) });
  }
});

test("a pod past the limit has no References, unless it runs already", () => {
  const { track, derived } = setUp();
  const spec = pulling(...Array.from({ length: MOST_CONFIGS + 1 }, (_, index) => `pull-${index}`));
  track(samplePod({ spec }));
  expect(Object.keys(derived())).toEqual(["shop"]);
  track(samplePod({ spec, status: { phase: "Running" } }));
  expect(Object.keys(derived())).toHaveLength(MOST_CONFIGS + 1);
});

test("what a pod's patch adds and removes is published, whatever the tenant's config says", () => {
  const { track, derived } = setUp();
  const patch = { spec: { imagePullSecrets: [{ name: "added" }, { name: "removed", $patch: "delete" }] } };
  track(
    samplePod({ metadata: { annotations: { [ANNOTATION.patch]: JSON.stringify(patch) } }, spec: pulling("removed") }),
  );
  expect(derived()).toMatchObject({
    "secret.added": { uses: { unpatched: [], patched: ["reserved"] } },
    "secret.removed": { uses: { unpatched: ["reserved"], patched: [] } },
  });
});

test("a rollout over many nodes changes a need only a few times", () => {
  const { track, derived, pipeline } = setUp();
  pipeline.set(lentShop);
  pipeline.steps.length = 0;
  for (let index = 0; index < 100; index++) {
    track(samplePod({ metadata: { name: `web-${index}` }, spec: pulling("login") }), `n${index}`);
  }
  expect(derived()["secret.login"]).toMatchObject({ nodes: ["n0", "n1", "n2", "n3"] });
  expect(pipeline.steps.filter((step) => /put reference/.test(step))).toHaveLength(4);
  expect(pipeline.steps.filter((step) => /put serviceset/.test(step))).toHaveLength(4);
});

test("a covered namespace with no pod has a set that an older host does not copy, and another has none", () => {
  const { pipeline, track, derived } = setUp();
  const idle = {
    apiVersion: "podferry.dev/v1",
    kind: "ServiceSet",
    metadata: { name: "shop" },
    idle: { version: expect.any(String) },
  };
  pipeline.set(namespaceOf("shop"));
  expect(derived()).toEqual({});
  pipeline.set(lentShop);
  expect(derived()).toEqual({ shop: idle });
  track(samplePod());
  expect(derived().shop).toEqual({ ...idle, idle: undefined, version: expect.any(String), nodes: ["n1"] });
  pipeline.delete(POD, "shop/web");
  expect(derived()).toEqual({ shop: idle });
  pipeline.set(namespaceOf("shop"));
  expect(derived()).toEqual({});
});

test("until all pods are listed, only what a waiting pod needs is told, and marked as partial", () => {
  const { pipeline, track, derived } = setUp({ knowsAllPods: false });
  pipeline.set(lentShop);
  track(samplePod({ spec: pulling("old"), status: { phase: "Running" } }));
  expect(derived()).toEqual({});
  track(samplePod({ metadata: { name: "new" }, spec: pulling("new") }));
  expect(derived()).toEqual({ shop: expect.anything(), "secret.new": expect.objectContaining({ partial: true }) });
  pipeline.listed(POD);
  expect(derived()).toMatchObject({ "secret.old": { partial: undefined }, "secret.new": { partial: undefined } });
});
