import { type Found, LABEL, type Pod } from "podferry";
import { withdrawnUid } from "podferry/policy";
import { expect, test } from "vitest";
import { sampleHostPod, samplePod, terminating } from "../../test/support/samples.ts";
import { nextStep, type Step } from "./next-step.ts";

const is = (object: Pod): Found<Pod> => ({ state: "present", object });
const gone = (last?: Pod): Found<Pod> => ({ state: "deleted", last });
const UNKNOWN: Found<Pod> = { state: "unknown" };

const fresh = samplePod();
const running = samplePod({ status: { phase: "Running" } });
const finished = samplePod({ status: { phase: "Failed" } });
const hostPod = sampleHostPod({ status: { phase: "Running" } });
const earlier = sampleHostPod({ metadata: { labels: { [LABEL.tenantUid]: "earlier" } } });
const labels = { [LABEL.tenantUid]: withdrawnUid("tenant-uid") };
const withdrawn = (nodeName?: string) => sampleHostPod({ metadata: { labels }, spec: { nodeName } });
const hostsOwn = sampleHostPod({ metadata: { labels: {} } });

test.each<[string, Found<Pod>, Found<Pod>, Step["do"]]>([
  ["a new pod", is(fresh), gone(), "create"],
  ["a new pod whose namesake has gone", is(fresh), gone(earlier), "create"],
  ["a new pod whose name the host uses itself", is(fresh), is(hostsOwn), "create"],
  ["a new pod whose namesake still runs", is(fresh), is(earlier), "delete"],
  ["a new pod whose namesake is stopping", is(fresh), is(terminating(earlier)), "queue"],
  ["a pod whose host pod went unreported", is(fresh), gone(hostPod), "nothing"],
  ["a pod that was seen, with no host pod", is(running), gone(), "nothing"],
  ["a pod that was seen only Pending", is(samplePod({ status: { startTime: "then" } })), gone(), "nothing"],
  ["a host pod that is half withdrawn", is(fresh), is(withdrawn()), "delete"],
  ["one that got its node meanwhile", is(fresh), is(withdrawn("n1")), "delete"],
  ["a pod whose host pod was withdrawn", is(fresh), gone(withdrawn()), "create"],
  ["a pod whose host pod was withdrawn too late, and may have run", is(fresh), gone(withdrawn("n1")), "nothing"],
  ["a running pair", is(running), is(hostPod), "follow"],
  ["a host pod that is drained", is(running), is(terminating(hostPod)), "nothing"],
  ["a host pod that has finished", is(running), is(sampleHostPod({ status: { phase: "Succeeded" } })), "nothing"],
  ["a terminating pod", is(terminating(running)), is(hostPod), "delete"],
  ["a terminating pair", is(terminating(running)), is(terminating(hostPod)), "nothing"],
  ["a terminating pod that was never made", is(terminating(fresh)), gone(), "nothing"],
  ["a pod that has gone", gone(running), is(hostPod), "delete"],
  ["a pod that has gone, and the host's own of that name", gone(running), is(hostsOwn), "forget"],
  ["a finished pod whose host pod runs", is(finished), is(hostPod), "delete"],
  ["a finished pair", is(finished), is(sampleHostPod({ status: { phase: "Failed" } })), "nothing"],
  ["a finished pod with no host pod", is(finished), gone(), "nothing"],
  ["an unknown tenant", UNKNOWN, is(hostPod), "nothing"],
  ["an unknown host", is(fresh), UNKNOWN, "nothing"],
  ["neither", gone(), gone(), "forget"],
])("%s", (_, inTenant, onHost, expected) => {
  expect(nextStep(inTenant, onHost).do).toBe(expected);
});

test.each<[string, number, Pod, number]>([
  ["is the tenant's", 77, hostPod, 77],
  ["is never none", 0, hostPod, 1],
  ["is shortened by a second deletion", 5, terminating(hostPod, 77), 5],
])("the grace period %s", (_, seconds, onHost, gracePeriodSeconds) => {
  expect(nextStep(is(terminating(running, seconds)), is(onHost))).toMatchObject({ do: "delete", gracePeriodSeconds });
});
