import type { Pod } from "podferry";
import { REASON } from "podferry/policy";
import { expect, test } from "vitest";
import { NOW, sampleHostPod, samplePod } from "../../test/support/samples.ts";
import { disrupted, ended, heldUp, stillHolds } from "./endings.ts";

const app = { name: "app", image: "", imageID: "", ready: true, restartCount: 0, state: { running: {} } };
const running = { phase: "Running", conditions: [{ type: "Ready", status: "True" }], containerStatuses: [app] };

test("a pod whose host pod vanished is Failed, with nothing left running or Ready", () => {
  expect(ended(samplePod({ status: running }), undefined, NOW)).toMatchObject({
    phase: "Failed",
    conditions: [{ type: "Ready", status: "False" }],
    containerStatuses: [{ ready: false, state: { terminated: { exitCode: 137 } } }],
  });
});

test.each([
  ["the host pod's last phase", "Running", "Succeeded", "Succeeded"],
  ["Failed, if that was no end", "Running", "Running", "Failed"],
  ["its own result, if it has one", "Succeeded", "Failed", "Succeeded"],
])("a deleted pod ends with %s", (_, own, last, expected) => {
  const pod = samplePod({ status: { phase: own } });
  const hostPod = sampleHostPod({ status: { phase: last } });
  expect(ended(pod, hostPod, NOW).phase).toBe(expected);
});

test("the first cause of a disruption stays", () => {
  const status = disrupted(samplePod(), { reason: "First", message: "" }, NOW);
  expect(status.conditions).toMatchObject([{ type: "DisruptionTarget", status: "True", reason: "First" }]);
  expect(disrupted(samplePod({ status }), { reason: "Second", message: "" }, NOW)).toEqual(status);
});

test("only podferry's own reasons are cleared", () => {
  const cleared = (reason: string) => heldUp(samplePod({ status: { reason, message: "why" } }), undefined);
  expect(cleared(REASON.hostRefused)).toEqual({});
  expect(cleared("NodeLost")).toEqual({ reason: "NodeLost", message: "why" });
});

const conditions = [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }];
const HOST_PODS: Record<string, Pod | undefined> = {
  none: undefined,
  gated: sampleHostPod({ spec: { nodeName: undefined, schedulingGates: [{ name: "queue" }] } }),
  unschedulable: sampleHostPod({ spec: { nodeName: undefined }, status: { conditions } }),
  placed: sampleHostPod(),
};

test.each([
  [REASON.hostRefused, ["none"]],
  [REASON.gated, ["gated"]],
  [REASON.unschedulable, ["unschedulable"]],
  [REASON.noToken, ["none", "gated", "unschedulable", "placed"]],
])("%s holds for these host pods: %s", (reason, expected) => {
  const holding = Object.keys(HOST_PODS).filter((state) => stillHolds({ reason, message: "" }, HOST_PODS[state]));
  expect(holding).toEqual(expected);
});
