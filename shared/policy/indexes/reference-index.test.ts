import { expect, test } from "vitest";
import { sampleLink, samplePod } from "../../../test/support/samples.ts";
import type { Publisher } from "../../bridge/publisher.ts";
import type { Item } from "../../bridge/store.ts";
import type { Parcel } from "../../bridge/stream-writer.ts";
import { type KubeObject, keyOf, NODE, type Pod, SERVICE } from "../../k8s/mod.ts";
import { ANNOTATION, linkLane } from "../../protocol/mod.ts";
import { MOST_CONFIGS } from "../references.ts";
import { Needs } from "./reference-index.ts";

const link = sampleLink();

/** A tenant with one Service in `shop`. `notes` is what its link's lane holds. */
function setUp({ knowsAllPods = true } = {}) {
  const lane = linkLane(link, "tenant");
  const bySubject = new Map<string, KubeObject>();
  const puts: KubeObject[] = [];
  const publisher = {
    lane,
    put(subject: string, { object }: Parcel) {
      bySubject.set(subject, object);
      puts.push(object);
    },
    bury: (subject: string) => bySubject.delete(subject),
    complete() {},
  };
  const services = new Map<string, Item>([["shop/web", { namespace: "shop", version: "1", subjects: [] }]]);
  const needs = new Needs(lane, new Map([[lane.id, publisher as unknown as Publisher]]), (kind) =>
    kind === SERVICE ? services : new Map(),
  );
  if (knowsAllPods) needs.complete();
  const track = (pod: Pod, node = "n1"): void =>
    needs.track(keyOf(pod.metadata), { pod, mirror: { ...NODE, metadata: { name: node } } }, link);
  const notes = () => Object.fromEntries([...bySubject.values()].map((note) => [note.metadata.name, note]));
  return { needs, track, notes, puts };
}

const pulling = (...names: string[]) => ({ imagePullSecrets: names.map((name) => ({ name })) });

test("a name that cannot exist reaches no note, whichever field has it", () => {
  const { track, notes } = setUp();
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
    expect(notes()).toEqual({ shop: expect.objectContaining({ nodes: [] }) });
  }
});

test("a pod past the limit has no References, unless it runs already", () => {
  const { track, notes } = setUp();
  const spec = pulling(...Array.from({ length: MOST_CONFIGS + 1 }, (_, index) => `pull-${index}`));
  track(samplePod({ spec }));
  expect(Object.keys(notes())).toEqual(["shop"]);
  track(samplePod({ spec, status: { phase: "Running" } }));
  expect(Object.keys(notes())).toHaveLength(MOST_CONFIGS + 1);
});

test("what a pod's patch adds and removes is noted, whatever the tenant's config says", () => {
  const { track, notes } = setUp();
  const patch = { spec: { imagePullSecrets: [{ name: "added" }, { name: "removed", $patch: "delete" }] } };
  track(
    samplePod({ metadata: { annotations: { [ANNOTATION.patch]: JSON.stringify(patch) } }, spec: pulling("removed") }),
  );
  expect(notes()).toMatchObject({
    "secret.added": { uses: { unpatched: [], patched: ["reserved"] } },
    "secret.removed": { uses: { unpatched: ["reserved"], patched: [] } },
  });
});

test("a rollout over many nodes changes a need only a few times", () => {
  const { track, notes, puts } = setUp();
  for (let index = 0; index < 100; index++) {
    track(samplePod({ metadata: { name: `web-${index}` }, spec: pulling("login") }), `n${index}`);
  }
  expect(notes()["secret.login"]).toMatchObject({ nodes: ["n0", "n1", "n2", "n3"] });
  expect(puts).toHaveLength(8);
});

test("a covered namespace with no pod has a set that an older host does not copy, and another has none", () => {
  const { needs, track, notes } = setUp();
  const idle = {
    apiVersion: "podferry.dev/v1",
    kind: "ServiceSet",
    metadata: { name: "shop" },
    idle: { version: expect.any(String) },
  };
  needs.touch(SERVICE, "shop/web");
  expect(notes()).toEqual({});
  needs.cover("shop", true);
  expect(notes()).toEqual({ shop: idle });
  track(samplePod());
  expect(notes().shop).toEqual({ ...idle, idle: undefined, version: expect.any(String), nodes: ["n1"] });
  needs.track("shop/web", undefined, link);
  expect(notes()).toEqual({ shop: idle });
  needs.cover("shop", false);
  expect(notes()).toEqual({});
});

test("until all pods are listed, only what a waiting pod needs is told, and marked as partial", () => {
  const { needs, track, notes } = setUp({ knowsAllPods: false });
  needs.cover("shop", true);
  track(samplePod({ spec: pulling("old"), status: { phase: "Running" } }));
  expect(notes()).toEqual({});
  track(samplePod({ metadata: { name: "new" }, spec: pulling("new") }));
  expect(notes()).toEqual({ shop: expect.anything(), "secret.new": expect.objectContaining({ partial: true }) });
  needs.complete();
  expect(notes()).toMatchObject({ "secret.old": { partial: undefined }, "secret.new": { partial: undefined } });
});
