import fc from "fast-check";
import { expect, test } from "vitest";
import { type Pod, parseToleration, strategicMerge } from "../../shared/model/mod.ts";
import { onTheWire, type PodParts, sampleLink, samplePod } from "../../test/support/samples.ts";
import { type Change, changesFor, together } from "./changes.ts";
import { hostPodFor } from "./host-pod.ts";
import { recording, withRecord } from "./record.ts";

const wanted = (parts: PodParts): Pod => hostPodFor(samplePod(parts), sampleLink(), "n1");
const created = (parts: PodParts): Pod => onTheWire(withRecord(wanted(parts)));
const changes = (hostPod: Pod, parts: PodParts): Change[] => changesFor(hostPod, wanted(parts), samplePod(parts));
const applied = (hostPod: Pod, { patch, record = {} }: Change): Pod =>
  strategicMerge(hostPod, { ...recording(hostPod, record, patch) });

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
      const all = changes(hostPod, version);
      const marks = together(all.filter(({ patch }) => patch.metadata));
      hostPod = [marks, ...all.filter(({ patch }) => !patch.metadata)].reduce(applied, hostPod);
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
