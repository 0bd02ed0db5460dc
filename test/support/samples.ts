// Small objects for tests of the pure rules.

import { type Metadata, POD, type Pod, type PodSpec, type PodStatus } from "../../shared/k8s/mod.ts";
import type { Link, NodePolicy, PodPolicy } from "../../shared/policy/mod.ts";
import { LABEL } from "../../shared/protocol/mod.ts";
import { DEFAULT_LINK } from "../../shared/testing/create-harness.ts";

export const NOW = new Date("2030-01-01T12:00:00Z");

export interface PodParts {
  metadata?: Partial<Metadata>;
  spec?: Partial<PodSpec>;
  status?: PodStatus;
}

export function sampleLink({ nodes, pods }: { nodes?: Partial<NodePolicy>; pods?: Partial<PodPolicy> } = {}): Link {
  return {
    ...DEFAULT_LINK,
    name: "dev:east",
    nodes: { ...DEFAULT_LINK.nodes, ...nodes },
    pods: { ...DEFAULT_LINK.pods, ...pods },
  };
}

/** The tenant pod `shop/web`, bound to `n1`. */
export function samplePod({ metadata, spec, status = { phase: "Pending" } }: PodParts = {}): Pod {
  return {
    ...POD,
    metadata: { namespace: "shop", name: "web", uid: "tenant-uid", ...metadata },
    spec: { nodeName: "n1", restartPolicy: "Always", containers: [{ name: "app", image: "app:1" }], ...spec },
    status,
  };
}

/** Its host pod. */
export function sampleHostPod({ metadata, ...parts }: PodParts = {}): Pod {
  return samplePod({
    metadata: { uid: "host-uid", labels: { [LABEL.tenantUid]: "tenant-uid" }, ...metadata },
    ...parts,
  });
}

export function terminating(pod: Pod, deletionGracePeriodSeconds = 30): Pod {
  const deletionTimestamp = new Date(NOW.getTime() + deletionGracePeriodSeconds * 1000).toISOString();
  return { ...pod, metadata: { ...pod.metadata, deletionTimestamp, deletionGracePeriodSeconds } };
}

/** As it would come back from an API server, without what is `undefined`. */
export function onTheWire<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}
