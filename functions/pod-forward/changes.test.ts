import fc from "fast-check";
import type { Pod } from "podferry";
import { type Labels, strategicMerge } from "podferry/k8s";
import { ANNOTATION, REASON } from "podferry/policy";
import { expect, test } from "vitest";
import { parseToleration } from "../../shared/k8s/mod.ts";
import { onTheWire, type PodParts, sampleLink, samplePod } from "../../test/support/samples.ts";
import { type Change, changesFor, together } from "./changes.ts";
import { hostPodFor } from "./host-pod.ts";
import { readRecord, recording, withRecord } from "./record.ts";

const wanted = (parts: PodParts): Pod => hostPodFor(samplePod(parts), sampleLink(), "n1");
const created = (parts: PodParts): Pod => onTheWire(withRecord(wanted(parts)));
const changes = (hostPod: Pod, parts: PodParts): Change[] =>
  changesFor(hostPod, readRecord(hostPod, wanted(parts)), wanted(parts), samplePod(parts));
const applied = (hostPod: Pod, parts: PodParts): Pod => {
  const { patch, record } = together(changes(hostPod, parts));
  return strategicMerge(hostPod, { ...recording({ ...readRecord(hostPod, wanted(parts)), ...record }, patch) });
};

const resources = { requests: { cpu: "2" } };
const gate = { type: "example.test/gate", status: "True" };

test.each<[string, PodParts, Change["patch"], Change["subresource"]?]>([
  ["a label", { metadata: { labels: { a: "1" } } }, { metadata: { labels: { a: "1" } } }],
  [
    "an annotation",
    { metadata: { annotations: { "x.test/a": "" } } },
    { metadata: { annotations: { "x.test/a": "" } } },
  ],
  [
    "an image",
    { spec: { containers: [{ name: "app", image: "app:2" }] } },
    { spec: { containers: [{ name: "app", image: "app:2" }] } },
  ],
  ["a deadline", { spec: { activeDeadlineSeconds: 5 } }, { spec: { activeDeadlineSeconds: 5 } }],
  [
    "a size",
    { spec: { containers: [{ name: "app", image: "app:1", resources }] } },
    { spec: { containers: [{ name: "app", resources }] } },
    "resize",
  ],
  [
    "an ephemeral container",
    { spec: { ephemeralContainers: [{ name: "debug" }] } },
    { spec: { ephemeralContainers: [{ name: "debug" }] } },
    "ephemeralcontainers",
  ],
  [
    "a readiness gate",
    { spec: { readinessGates: [{ conditionType: gate.type }] }, status: { conditions: [gate] } },
    { status: { conditions: [gate] } },
    "status",
  ],
])("%s follows", (_, parts, patch, subresource = undefined) => {
  const found = changes(created({}), parts);
  expect(found).toMatchObject([{ patch }]);
  expect(found[0]?.subresource).toBe(subresource);
});

test("tolerations are added and retimed, beside the host's and one that differs only in its time", () => {
  const [forever, hosts, added] = ["unreachable:NoExecute", "hosts", "added"].map(parseToleration);
  const timed = (tolerationSeconds: number) => ({ ...forever, tolerationSeconds });
  const hostPod = created({ spec: { tolerations: [timed(300), { ...forever }] } });
  hostPod.spec.tolerations?.push({ ...hosts });
  const [change] = changes(hostPod, { spec: { tolerations: [timed(60), { ...forever }, { ...added }] } });
  expect(change?.patch).toEqual({ spec: { tolerations: [timed(60), forever, hosts, added] } });
});

test("through any changes, the tenant's wishes arrive, the host's additions stay, and the writing ends", () => {
  const entries = fc.dictionary(
    fc.constantFrom("a", "b", "x.test/c"),
    fc.constantFrom("", "1", "long enough to be hashed"),
  );
  const versions = fc.record({
    metadata: fc.record({ labels: entries, annotations: entries }),
    spec: fc.constantFrom("app:1", "app:2").map((image) => ({ containers: [{ name: "app", image }] })),
  });
  const mutation = {
    metadata: { labels: { mesh: "on" } },
    spec: {
      containers: [
        { name: "app", image: "cache/app", resources },
        { name: "proxy", image: "proxy" },
      ],
    },
  };
  const property = fc.property(versions, fc.array(versions), (first, later) => {
    let hostPod = strategicMerge(created(first), mutation);
    let image = "cache/app";
    for (const [index, version] of later.entries()) {
      hostPod = applied(hostPod, version);
      const [before, now] = [later[index - 1] ?? first, version].map(({ spec }) => spec.containers[0]?.image ?? "");
      if (now && now !== before) image = now;
    }
    const last = later.at(-1) ?? first;
    const { "podferry.dev/written": _, ...annotations } = hostPod.metadata.annotations ?? {};
    expect(changes(hostPod, last)).toEqual([]);
    expect(annotations).toEqual({ ...last.metadata.annotations });
    expect(hostPod.metadata.labels).toEqual({ ...wanted(last).metadata.labels, mesh: "on" });
    expect(hostPod.spec.containers).toMatchObject([{ image, resources }, { name: "proxy" }]);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test.each(["PodScheduled", "Ready", "ContainersReady", "Initialized", "DisruptionTarget", "PodResizePending"])(
  "a readiness gate does not set the host's %s",
  (type) => {
    const parts = { spec: { readinessGates: [{ conditionType: type }] }, status: { conditions: [{ ...gate, type }] } };
    expect(changes(created({}), parts)).toEqual([]);
  },
);

const numbered = (from: number, to: number): Labels =>
  Object.fromEntries(Array.from({ length: to - from }, (_, index) => [`key-${from + index}`, "v"]));

test("a record of the first release is read with no change, whatever its size", () => {
  const annotations = { ...numbered(0, 2000), note: "long enough to be hashed" };
  const parts = { metadata: { labels: { app: "web" }, annotations } };
  const record = {
    "label/app": "web",
    ...Object.fromEntries(Object.keys(annotations).map((key) => [`annotation/${key}`, "v"])),
    "annotation/note": "#2f9229a9b119",
    "image/app": "app:1",
    "resources/app": "{}",
    "tolerations/": "[]",
  };
  const hostPod = wanted(parts);
  hostPod.metadata.annotations = { ...annotations, [ANNOTATION.written]: JSON.stringify(record) };
  expect(changes(hostPod, parts)).toEqual([]);
});

test("250 KB of small annotations take a record of under 1 KB, which still tells the host's own apart", () => {
  const first = { metadata: { annotations: numbered(0, 26_000) } };
  const hostPod = strategicMerge(created(first), { metadata: { annotations: { "cni.test/ip": "kept" } } });
  expect(hostPod.metadata.annotations?.[ANNOTATION.written]?.length).toBeLessThan(1000);
  expect(changes(hostPod, first)).toEqual([]);

  const later = { metadata: { annotations: { ...numbered(9000, 27_000), "key-9000": "changed" } } };
  expect(changes(hostPod, later)).toHaveLength(9000 + 1000 + 1);
  const changed = applied(hostPod, later);
  const { [ANNOTATION.written]: _, ...annotations } = changed.metadata.annotations ?? {};
  expect(annotations).toEqual({ ...later.metadata.annotations, "cni.test/ip": "kept" });
  expect(changes(changed, later)).toEqual([]);
}, 60_000);

test("annotations that leave the record no room are refused with the limit", () => {
  expect(() => created({ metadata: { annotations: { a: "x".repeat(262_140) } } })).toThrow(
    expect.objectContaining({ reason: REASON.tooLarge, message: expect.stringContaining("allows 262144") }),
  );
});
