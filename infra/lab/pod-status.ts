import type { Container, ContainerStatus, Pod, PodCondition, PodStatus } from "../../shared/k8s/mod.ts";
import { NODE_ADDRESS } from "./node-object.ts";

/** What a pod's containers are doing. */
export type Stage =
  { is: "waiting"; reason: string; message?: string } | { is: "running" } | { is: "ended"; exitCode: number };

/** The status that a kubelet reports for a pod at that stage. It keeps earlier times, and others' conditions. */
export function podStatus(pod: Pod, stage: Stage, now: string): PodStatus {
  const startTime = pod.status?.startTime ?? now;
  const podIP = stage.is === "waiting" ? undefined : addressOf(pod);
  const report = (container: Container, at: Stage) => containerStatus(pod, container, at, now);
  return {
    ...pod.status,
    phase: phaseOf(stage),
    observedGeneration: pod.metadata.generation,
    startTime,
    hostIP: NODE_ADDRESS,
    hostIPs: [{ ip: NODE_ADDRESS }],
    podIP,
    podIPs: podIP ? [{ ip: podIP }] : undefined,
    conditions: conditions(pod, stage, now),
    initContainerStatuses: pod.spec.initContainers?.map((container) => report(container, initStage(container, stage))),
    containerStatuses: pod.spec.containers.map((container) => report(container, stage)),
  };
}

export function gatesAreOpen({ spec, status }: Pod): boolean {
  const met = status?.conditions?.filter((condition) => condition.status === "True").map(({ type }) => type) ?? [];
  return (spec.readinessGates ?? []).every(({ conditionType }) => met.includes(conditionType));
}

function phaseOf(stage: Stage): string {
  if (stage.is === "ended") return stage.exitCode === 0 ? "Succeeded" : "Failed";
  return stage.is === "running" ? "Running" : "Pending";
}

/** An init container has succeeded by the time that the others start, unless it is a sidecar and runs with them. */
function initStage({ restartPolicy }: Container, stage: Stage): Stage {
  const withTheOthers = stage.is === "waiting" || (stage.is === "running" && restartPolicy === "Always");
  return withTheOthers ? stage : { is: "ended", exitCode: 0 };
}

function conditions(pod: Pod, stage: Stage, now: string): PodCondition[] {
  const running = stage.is === "running";
  const whyNot = { waiting: "ContainersNotReady", running: "ReadinessGatesNotReady", ended: "PodCompleted" }[stage.is];
  const before = pod.status?.conditions ?? [];
  const condition = (type: string, holds: boolean, reason?: string): PodCondition => {
    const status = holds ? "True" : "False";
    const unchanged = before.find((earlier) => earlier.type === type && earlier.status === status);
    return {
      type,
      status,
      reason: holds ? undefined : reason,
      lastTransitionTime: unchanged?.lastTransitionTime ?? now,
    };
  };
  const own = [
    condition("PodReadyToStartContainers", running),
    condition("Initialized", stage.is !== "waiting" || !pod.spec.initContainers?.length, "ContainersNotInitialized"),
    condition("Ready", running && gatesAreOpen(pod), whyNot),
    condition("ContainersReady", running, whyNot),
    condition("PodScheduled", true),
  ];
  return [...before.filter((earlier) => !own.some(({ type }) => type === earlier.type)), ...own];
}

function containerStatus(pod: Pod, container: Container, stage: Stage, now: string): ContainerStatus {
  const { name, image = "", resources = {} } = container;
  const idle = { name, image, imageID: "", ready: false, started: false, restartCount: 0 };
  if (stage.is === "waiting") return { ...idle, state: { waiting: { reason: stage.reason, message: stage.message } } };

  const earlier = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  const state = earlier.find((status) => status.name === name)?.state;
  const startedAt = state?.running?.startedAt ?? now;
  // An API server resizes a pod only if its containers report their resources.
  const made = {
    ...idle,
    imageID: `simulated://${image}`,
    containerID: `simulated://${pod.metadata.uid}-${name}`,
    resources,
  };
  if (stage.is === "running") return { ...made, ready: true, started: true, state: { running: { startedAt } } };

  const { exitCode } = stage;
  const terminated = { exitCode, reason: exitCode === 0 ? "Completed" : "Error", startedAt, finishedAt: now };
  return { ...made, state: { terminated: state?.terminated ?? terminated } };
}

/** A pod's IP is derived from its UID, so that it is stable with no allocator. Nothing listens on it. */
function addressOf({ metadata: { uid = "" } }: Pod): string {
  const [b = 0, c = 0, d = 0] = Buffer.from(uid.slice(0, 6), "hex");
  return `10.${128 + (b % 128)}.${c}.${1 + (d % 254)}`;
}
