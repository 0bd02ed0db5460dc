import {
  isTerminating,
  NODE,
  POD,
  type Pod,
  SELECTED_NODE,
  selectedNodeOf,
  timestamp,
  VOLUME_CLAIM,
} from "../../shared/k8s/mod.ts";
import type { MemoryCluster } from "../../shared/testing/memory/mod.ts";
import { controlLoop } from "./control-loop.ts";
import { NODE_NAME } from "./setting.ts";
import { claimNameOf } from "./storage.ts";
import type { Timeline } from "./timeline.ts";

/** A tenant's scheduler. It selects the node for a pod's claim, and binds the pod once that claim is bound. */
export function runScheduler(timeline: Timeline, cluster: MemoryCluster): void {
  controlLoop(timeline, cluster, [POD, VOLUME_CLAIM, NODE], () => {
    if (!cluster.peek(NODE, { name: NODE_NAME })) return;
    for (const pod of cluster.all(POD)) {
      if (!pod.spec.nodeName) schedule(pod, cluster, timeline.now());
    }
  });
}

function schedule(pod: Pod, cluster: MemoryCluster, now: Date): void {
  const claim = cluster.peek(VOLUME_CLAIM, { ...pod.metadata, name: claimNameOf(pod) ?? "" });
  if (!claim || isTerminating(claim)) return;
  if (claim.status?.phase === "Bound") {
    const conditions = [{ type: "PodScheduled", status: "True", lastTransitionTime: timestamp(now) }];
    const metadata = { ...pod.metadata, resourceVersion: undefined };
    cluster.set({
      ...pod,
      metadata,
      spec: { ...pod.spec, nodeName: NODE_NAME },
      status: { ...pod.status, conditions },
    });
  } else if (!claim.spec?.volumeName && !selectedNodeOf(claim)) {
    void cluster.patch(claim, { metadata: { annotations: { [SELECTED_NODE]: NODE_NAME } } });
  }
}
