import { NODE, type Node, POD, type Pod } from "podferry";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import { NOW, sampleHostPod, samplePod, terminating } from "../../test/support/samples.ts";
import podForward from "./mod.ts";

const running = { status: { phase: "Running" } };
const pod = samplePod(running);

test.each<[string, Pod | undefined, string, number, boolean]>([
  ["whose tenant pod is gone", undefined, "Unknown", 31, true],
  ["whose tenant pod has a successor", samplePod({ metadata: { uid: "next" } }), "False", 31, true],
  ["whose tenant pod only a finalizer keeps", terminating(pod, 0), "False", 31, true],
  ["whose tenant pod still waits for it", terminating(pod), "False", 31, false],
  ["that the host is evicting", pod, "False", 31, false],
  ["that has grace left", undefined, "False", 0, false],
  ["on a live node", undefined, "True", 31, false],
])("a terminating host pod %s", async (_, tenantPod, ready, laterSeconds, isForced) => {
  const node: Node = { ...NODE, metadata: { name: "n1" }, status: { conditions: [{ type: "Ready", status: ready }] } };
  const harness = createHarness(podForward, {
    tenant: tenantPod ? [tenantPod] : [],
    host: [node],
    now: () => new Date(NOW.getTime() + laterSeconds * 1000),
  });
  const { calls } = await harness.change("host", terminating(sampleHostPod(running), 1));
  expect((await harness.host.get(POD, pod.metadata)) === undefined).toBe(isForced);
  // Neither a node's death nor the end of the grace period is an event of the pod's.
  expect(calls[0]?.outcome).toEqual(isForced ? undefined : { againInMs: expect.any(Number) });
});
