import { expect, test } from "vitest";
import type { Deployment, Pod } from "../../../shared/k8s/mod.ts";
import { sampleLink, samplePod, terminating } from "../../../test/support/samples.ts";
import { describeDns, judgeDns } from "./tenant-dns.ts";

const link = { ...sampleLink(), dns: { image: "coredns", replicas: 2 } };
const made = {} as Deployment;
const refused = { status: { conditions: [{ type: "ReplicaFailure", message: "exceeded quota" }] } } as Deployment;
const ready = samplePod({ status: { conditions: [{ type: "Ready", status: "True" }] } });
const unpulled = samplePod({
  status: { containerStatuses: [{ state: { waiting: { reason: "ErrImagePull" } } } as never] },
});
const unscheduled = samplePod({
  spec: { nodeName: undefined },
  status: { conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message: "no room" }] },
});

test.each<[Deployment | undefined, Pod[], string]>([
  [undefined, [], "absent: east has no Deployment for it yet"],
  [made, [ready, ready], "ready, with 2 of 2 pods ready"],
  [made, [ready, terminating(ready)], "degraded, with 1 of 2 pods ready: too few pods have been made"],
  [made, [ready, unscheduled], "degraded, with 1 of 2 pods ready: web: no room"],
  [made, [unpulled, unpulled], "down, with 0 of 2 pods ready: web: ErrImagePull"],
  [refused, [], "down, with 0 of 2 pods ready: exceeded quota"],
])("case %#", (deployment, pods, said) => {
  expect(describeDns(judgeDns(link, deployment, pods))).toBe(`the tenant's DNS is ${said}`);
});
