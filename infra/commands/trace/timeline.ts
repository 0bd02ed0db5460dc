import { EVENT, isKind, isReady, POD, type Pod } from "../../../shared/k8s/mod.ts";
import { type CloudEvent, clusterOf, isDeletion, LABEL, POD_VERDICT, type Side } from "../../../shared/protocol/mod.ts";
import { explained, podDisruption, podProblem, podState } from "../history/mod.ts";

export type Milestone = "bound" | "created" | "ready" | "finished" | "terminating" | "deleted";

export interface Step {
  time: string;
  cluster: string;
  side: Side;
  what: string;
  /** What the pod reached here for the first time. */
  milestones: Milestone[];
}

/** Events that tell of a removal, although their type is Normal. */
const REMOVALS = ["Preempted", "TaintManagerEviction"];

/** Builds one pod's timeline from its events. The events of another pod that had the same name are skipped. */
export class Timeline {
  readonly steps: Step[] = [];
  readonly #tenant: string;
  readonly #uid: string | undefined;
  readonly #hostUids = new Set<string | undefined>();
  readonly #lastByTopic = new Map<string, string>();
  readonly #reached = new Set<string>();

  constructor(tenant: string, uid: string | undefined) {
    this.#tenant = tenant;
    this.#uid = uid;
  }

  add(event: CloudEvent): void {
    const { data, time, link } = event;
    const cluster = clusterOf(event);
    const side = cluster === this.#tenant ? "tenant" : "host";
    if (side === "host" && link !== `${this.#tenant}:${cluster}`) return;
    const addStep = (topic: string, what: string): void => {
      if (!isDeletion(event) && this.#isChanged(topic, what))
        this.steps.push({ time, cluster, side, what, milestones: [] });
    };
    if (isKind(POD, data)) this.#addPod(data, side, cluster, time, isDeletion(event));
    else if (isKind(POD_VERDICT, data) && data.tenantUid === this.#uid)
      addStep("verdict", `held up: ${explained(data)}`);
    else if (isKind(EVENT, data) && this.#hostUids.has(data.involvedObject?.uid)) {
      if (data.type === "Warning") addStep(`event ${data.reason}`, `warning: ${explained(data)}`);
      else if (REMOVALS.includes(data.reason ?? "")) addStep(`event ${data.reason}`, explained(data));
    }
  }

  #addPod(pod: Pod, side: Side, cluster: string, time: string, isGone: boolean): void {
    const { uid, labels } = pod.metadata;
    if ((side === "tenant" ? uid : labels?.[LABEL.tenantUid]) !== this.#uid) return;
    if (side === "host") this.#hostUids.add(uid);
    const milestones = milestonesOf(pod, isGone).filter((each) => !this.#reached.has(`${side} ${each}`));
    for (const each of milestones) this.#reached.add(`${side} ${each}`);
    const state = [podState(pod), podProblem(pod)].filter(Boolean).join(": ");
    const restarts = (pod.status?.containerStatuses ?? []).reduce((sum, each) => sum + each.restartCount, 0);
    const disruption = podDisruption(pod);
    const words = [
      milestones.includes("created") &&
        `${side === "host" ? "host pod " : ""}${isNew(pod, time) ? "created" : "first seen"}`,
      milestones.includes("bound") && `bound to ${pod.spec.nodeName}`,
      this.#isChanged(`${side} restarts`, String(restarts)) && restarts > 0 && `restart ${restarts}`,
      this.#isChanged(`${side} disruption`, disruption ?? "") && disruption,
      this.#isChanged(side, state) && (state !== "Pending" || !milestones.includes("created")) && state,
      milestones.includes("deleted") && "deleted",
    ].filter(Boolean);
    if (words.length > 0) this.steps.push({ time, cluster, side, what: words.join("; "), milestones });
  }

  #isChanged(topic: string, what: string): boolean {
    const before = this.#lastByTopic.get(topic);
    this.#lastByTopic.set(topic, what);
    return before !== what;
  }
}

/**
 * The steps that can be read from a pod's own timestamps, which are exact only to the second. They are used when the
 * history has none.
 */
export function stepsKeptIn(pod: Pod, side: Side, cluster: string): Step[] {
  const { metadata, spec, status } = pod;
  const since = (type: string) => status?.conditions?.find((each) => each.type === type && each.status === "True");
  const timestamps = [
    [metadata.creationTimestamp, side === "host" ? "host pod created" : "created"],
    [since("PodScheduled")?.lastTransitionTime, `bound to ${spec.nodeName}`],
    // The tenant pod's later times are copies of these.
    [side === "host" ? status?.startTime : undefined, "taken up by its kubelet"],
    [side === "host" ? since("Ready")?.lastTransitionTime : undefined, "Running, Ready"],
    [since("DisruptionTarget")?.lastTransitionTime, podDisruption(pod)],
  ];
  return timestamps.flatMap(([time, what]) => (time && what ? [{ time, cluster, side, what, milestones: [] }] : []));
}

function milestonesOf(pod: Pod, isGone: boolean): Milestone[] {
  const reached: Record<Milestone, unknown> = {
    created: true,
    bound: pod.spec?.nodeName,
    ready: isReady(pod),
    finished: ["Succeeded", "Failed"].includes(pod.status?.phase ?? ""),
    terminating: pod.metadata.deletionTimestamp,
    deleted: isGone,
  };
  return (Object.keys(reached) as Milestone[]).filter((milestone) => reached[milestone]);
}

/** Whether the pod was created just before this event. The history may begin long after the pod did. */
function isNew({ metadata }: Pod, time: string): boolean {
  return Date.parse(time) - Date.parse(metadata.creationTimestamp ?? "") < 5000;
}
