import fc from "fast-check";
import { isReady } from "podferry";
import { type ContainerStatus, conditionOf, mergePatch, type PodStatus } from "podferry/k8s";
import { expect, test } from "vitest";
import { onTheWire, sampleHostPod, samplePod, terminating } from "../../test/support/samples.ts";
import { reflected } from "./reflected.ts";

const GATE = "example.test/gate";
const container = (name: string): ContainerStatus => ({ name, image: "", imageID: "", ready: true, restartCount: 0 });

test("shows the host's phase, addresses and containers, but keeps what is the tenant's", () => {
  const scheduled = { type: "PodScheduled", status: "True", lastTransitionTime: "the tenant's" };
  const own = { phase: "Pending", qosClass: "BestEffort", reason: "HostRefused", conditions: [scheduled] };
  const host = {
    phase: "Running",
    podIP: "10.0.0.7",
    qosClass: "Burstable",
    observedGeneration: 4,
    containerStatuses: [container("injected"), container("app")],
    initContainerStatuses: [container("injected-init")],
    conditions: [
      { type: "Ready", status: "True", observedGeneration: 4 },
      { type: "PodScheduled", status: "True", lastTransitionTime: "the host's" },
      { type: "DisruptionTarget", status: "True" },
    ],
  };
  expect(reflected(samplePod({ status: own }), sampleHostPod({ status: host }), true)).toEqual({
    phase: "Running",
    podIP: "10.0.0.7",
    qosClass: "BestEffort",
    containerStatuses: [container("app")],
    initContainerStatuses: [],
    conditions: [scheduled, { type: "Ready", status: "True" }],
  });
});

test("a finished resize leaves no condition behind", () => {
  const pod = samplePod({ status: { conditions: [{ type: "PodResizeInProgress", status: "True" }] } });
  expect(reflected(pod, sampleHostPod({ status: { phase: "Running" } }), true).conditions).toEqual([]);
});

test.each<[string, number, string | undefined, number | undefined, number | undefined]>([
  ["a change that is carried and observed", 3, "3", 7, 3],
  ["a change that the kubelet has yet to observe", 3, "3", 6, 2],
  ["a change that is yet to be carried", 3, "2", 7, 2],
  ["a host that tells of no generation", 3, "3", undefined, 2],
  ["a record that is ahead of the tenant pod", 3, "4", 7, 3],
  ["a changed pod of the first release", 3, undefined, 7, 2],
])("observedGeneration after %s", (_, generation, recorded, onHost, expected) => {
  const observing = (observedGeneration?: number): PodStatus => ({
    observedGeneration,
    conditions: [{ type: "Ready", status: "False", observedGeneration }],
  });
  const annotations = { "podferry.dev/written": JSON.stringify({ "generation/": recorded }) };
  const pod = samplePod({ metadata: { generation }, status: observing(2) });
  const hostPod = sampleHostPod({ metadata: { generation: 7, annotations }, status: observing(onHost) });
  expect(reflected(pod, hostPod, true)).toMatchObject(observing(expected));
});

test("a deletion is observed once the host pod's is", () => {
  const pod = terminating(samplePod({ metadata: { generation: 2 }, status: { observedGeneration: 1 } }));
  const metadata = { generation: 5, annotations: { "podferry.dev/written": '{"generation/":"1"}' } };
  const hostPod = sampleHostPod({ metadata, status: { observedGeneration: 5 } });
  expect([hostPod, terminating(hostPod)].map((each) => reflected(pod, each, true).observedGeneration)).toEqual([1, 2]);
});

test("a gate on one of the kubelet's conditions does not hide the host's", () => {
  const pod = samplePod({ spec: { readinessGates: [{ conditionType: "ContainersReady" }] } });
  const conditions = ["ContainersReady", "Ready"].map((type) => ({ type, status: "True" }));
  expect(reflected(pod, sampleHostPod({ status: { conditions } }), true).conditions).toEqual(conditions);
});

const statuses: fc.Arbitrary<PodStatus> = fc.record({
  phase: fc.constantFrom("Pending", "Running", "Succeeded"),
  containerStatuses: fc.subarray(["app", "injected"]).map((names) => names.map(container)),
  conditions: fc.uniqueArray(
    fc.record({
      type: fc.constantFrom("Ready", "ContainersReady", "PodScheduled", "DisruptionTarget", "PodResizePending", GATE),
      status: fc.constantFrom("True", "False"),
    }),
    { selector: ({ type }) => type },
  ),
});

test("for any two statuses: it settles in one write, never goes back, and is Ready only if it may be", () => {
  const property = fc.property(statuses, statuses, fc.boolean(), (own, host, mayBeReady) => {
    const spec = { readinessGates: [{ conditionType: GATE }] };
    const before = samplePod({ spec, status: own });
    const hostPod = sampleHostPod({ status: host });
    const after = samplePod({ spec, status: onTheWire(reflected(before, hostPod, mayBeReady)) });

    expect(mergePatch(after.status, reflected(after, hostPod, mayBeReady))).toBeUndefined();
    expect(conditionOf(after, GATE)).toEqual(conditionOf(before, GATE));
    if (own.phase === "Running") expect(after.status?.phase).not.toBe("Pending");
    if (isReady(after) && !isReady(before)) {
      expect([mayBeReady, isReady(hostPod), conditionOf(before, GATE)?.status]).toEqual([true, true, "True"]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
