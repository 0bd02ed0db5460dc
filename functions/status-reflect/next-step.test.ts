import { type Found, LABEL, type Pod } from "podferry";
import type { PodStatus } from "podferry/k8s";
import { expect, test } from "vitest";
import { NOW, sampleHostPod, samplePod, terminating } from "../../test/support/samples.ts";
import { nextStep, type Step } from "./next-step.ts";

const is = (object: Pod): Found<Pod> => ({ state: "present", object });
const gone = (last?: Pod): Found<Pod> => ({ state: "deleted", last });

const fresh = samplePod();
const running = samplePod({ status: { phase: "Running" } });
const failed = samplePod({ status: { phase: "Failed" } });
const unreported = sampleHostPod();
const hostPod = sampleHostPod({ status: { phase: "Running" } });
const succeeded = sampleHostPod({ status: { phase: "Succeeded" } });
const earlier = sampleHostPod({ metadata: { labels: { [LABEL.tenantUid]: "earlier" } }, status: { phase: "Running" } });

test.each<[string, Pod, Found<Pod>, Step["do"]]>([
  ["no host pod yet", fresh, gone(), "explain"],
  ["a host pod that no kubelet has", fresh, is(unreported), "explain"],
  ["a namesake's host pod", fresh, is(earlier), "explain"],
  ["a namesake's host pod that has gone", fresh, gone(earlier), "explain"],
  ["a host pod that runs", fresh, is(hostPod), "reflect"],
  ["a host pod that ended before anyone saw it run", fresh, is(succeeded), "reflect"],
  ["a host pod that finished and went", running, gone(succeeded), "reflect"],
  ["an older, unreported state of the host pod", running, is(unreported), "nothing"],
  ["a host pod that is drained", running, is(terminating(hostPod)), "disrupt"],
  ["a host pod that was seen and has gone", running, gone(), "disrupt"],
  ["a host pod that went unreported", fresh, gone(unreported), "disrupt"],
  ["terminating, with a host pod", terminating(running), is(terminating(hostPod)), "reflect"],
  ["terminating, and the host pod has gone", terminating(running), gone(hostPod), "finish"],
  ["terminating, and never made", terminating(fresh), gone(), "finish"],
  ["terminating, beside a namesake's host pod", terminating(fresh), is(earlier), "finish"],
  ["held only by finalizers", terminating(failed, 0), gone(), "nothing"],
  ["finished, and the host pod runs", failed, is(hostPod), "nothing"],
  ["finished, and the host pod ended otherwise", failed, is(succeeded), "nothing"],
  ["finished, and the host pod has gone", failed, gone(), "nothing"],
  ["an unknown host", running, { state: "unknown" }, "nothing"],
  ["terminating, and an unknown host", terminating(running), { state: "unknown" }, "nothing"],
])("%s", (_, tenantPod, onHost, expected) => {
  expect(nextStep(tenantPod, onHost).do).toBe(expected);
});

const EVICTED = { conditions: [{ type: "DisruptionTarget", status: "True" }] };

test.each<[string, string, number, PodStatus, Step["do"]]>([
  ["ended before it", "Never", -60, { observedGeneration: 1 }, "reflect"],
  ["ended in the same second", "Never", 0, { observedGeneration: 1 }, "reflect"],
  ["ended after it", "Never", 2, {}, "disrupt"],
  ["was evicted", "Never", 0, EVICTED, "disrupt"],
  ["was stopped by a kubelet that knew of it", "Never", -1, { observedGeneration: 2 }, "disrupt"],
  ["could not have ended by itself", "Always", 0, {}, "disrupt"],
  ["was failed by its kubelet", "Always", 0, { ...EVICTED, phase: "Failed", reason: "Evicted" }, "reflect"],
])("a deleted host pod that %s", (_, restartPolicy, secondsAfter, marks, expected) => {
  const terminated = { exitCode: 0, finishedAt: new Date(NOW.getTime() + secondsAfter * 1000).toISOString() };
  const container = { name: "app", image: "", imageID: "", ready: false, restartCount: 0, state: { terminated } };
  const status = { phase: "Succeeded", containerStatuses: [container], ...marks };
  const last = terminating(sampleHostPod({ metadata: { generation: 2 }, spec: { restartPolicy }, status }), 0);
  expect(nextStep(running, gone(last)).do).toBe(expected);
});
