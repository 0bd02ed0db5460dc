import fc from "fast-check";
import { expect, test } from "vitest";
import { type ContainerStatus, conditionOf, isReady, mergePatch, type PodStatus } from "../../shared/model/mod.ts";
import { onTheWire, sampleHostPod, samplePod } from "../../test/support/samples.ts";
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
    const [before, hostPod] = [samplePod({ spec, status: own }), sampleHostPod({ status: host })];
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
