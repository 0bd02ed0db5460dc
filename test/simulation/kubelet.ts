import { isFinished, isKind, isTerminating, POD, type Pod, type PodStatus, timestamp } from "../../shared/k8s/mod.ts";
import { LABEL } from "../../shared/protocol/mod.ts";
import type { MemoryCluster } from "../../shared/testing/memory/mod.ts";
import { NODE_NAME } from "./setting.ts";
import type { Timeline } from "./timeline.ts";

/** The host's scheduler and kubelet. A container's ID is its tenant pod's UID, so a status shows whose it is. */
export class Kubelet {
  readonly #timeline: Timeline;
  readonly #host: MemoryCluster;

  constructor(timeline: Timeline, host: MemoryCluster) {
    this.#timeline = timeline;
    this.#host = host;
    host.onChange((change, object) => {
      if (change === "deleted" || !isKind(POD, object)) return;
      timeline.after(timeline.random.duration(4, 1024), () => this.#tend(object));
    });
  }

  restart(pod: Pod): void {
    if (pod.status?.phase === "Running") this.#report(pod, "Running", restartsOf(pod) + 1);
  }

  finish(pod: Pod): void {
    if (pod.status?.phase === "Running") this.#report(pod, "Succeeded");
  }

  #tend({ metadata }: Pod): void {
    const pod = this.#host.peek(POD, metadata);
    if (!pod || pod.metadata.resourceVersion !== metadata.resourceVersion) return;
    if (isTerminating(pod) && isFinished(pod)) void this.#host.delete(pod, { gracePeriodSeconds: 0 });
    else if (isTerminating(pod)) this.#report(pod, "Failed");
    else if (!pod.spec.nodeName) void this.#host.patch(pod, { spec: { nodeName: NODE_NAME } });
    else if (pod.status?.phase === "Pending") this.#report(pod, "Running");
  }

  #report(pod: Pod, phase: string, restartCount = restartsOf(pod)): void {
    const now = timestamp(this.#timeline.now());
    const ready = phase === "Running";
    const terminated = { exitCode: phase === "Succeeded" ? 0 : 137, finishedAt: now };
    const state = ready ? { running: { startedAt: now } } : { terminated };
    const containerID = pod.metadata.labels?.[LABEL.tenantUid];
    const status: PodStatus = {
      phase,
      startTime: pod.status?.startTime ?? now,
      conditions: [{ type: "Ready", status: ready ? "True" : "False" }],
      containerStatuses: [{ name: "app", image: "app", imageID: "", containerID, ready, restartCount, state }],
    };
    void this.#host.patch(pod, { status }, { subresource: "status" });
  }
}

export function restartsOf({ status }: Pod): number {
  return status?.containerStatuses?.[0]?.restartCount ?? 0;
}
