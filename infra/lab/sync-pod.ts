import { isFinished, isReady, type Pod } from "../../shared/k8s/mod.ts";
import type { KubeClient } from "../../shared/kube/mod.ts";
import { CONFIG_KINDS, namedConfigs } from "../../shared/policy/mod.ts";
import { exitCodeOf, FATE_ANNOTATION, fateOf } from "./fate.ts";
import { gatesAreOpen, podStatus, type Stage } from "./pod-status.ts";

/** A `blocked` pod waits for another object, so it must be retried even if it does not change. */
export type Outcome = "settled" | "blocked";

const GRACEFUL_EXIT: Stage = { is: "ended", exitCode: 0 };
const KILLED: Stage = { is: "ended", exitCode: 137 };
const BAD_FATE = `${FATE_ANNOTATION} must be runs, never-starts, never-stops or exits-N`;

/**
 * Moves a pod to its next stage, as a kubelet would. It writes only when the stage changes, so a status set by hand
 * stays.
 */
export async function syncPod(client: KubeClient, pod: Pod, onStart: () => void): Promise<Outcome> {
  const { uid, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
  const phase = pod.status?.phase ?? "Pending";
  const finished = isFinished(pod);
  const fate = fateOf(pod);
  const exitCode = fate && exitCodeOf(fate);
  const ending: Stage | undefined = exitCode === undefined ? undefined : { is: "ended", exitCode };

  if (deletionTimestamp) {
    if (deletionGracePeriodSeconds === 0 || (fate === "never-stops" && !finished)) return "settled";
    if (!finished) await report(client, pod, ending ?? (phase === "Running" ? GRACEFUL_EXIT : KILLED));
    await client.delete(pod, { uid, gracePeriodSeconds: 0 });
  } else if (phase === "Running") {
    if (ending) await report(client, pod, ending);
    else if (gatesHaveChanged(pod)) await report(client, pod, { is: "running" });
  } else if (phase === "Pending") {
    if (!fate) return hold(client, pod, "CreateContainerConfigError", BAD_FATE);
    if (fate === "never-starts") return pod.status?.startTime ? "settled" : hold(client, pod, "ContainerCreating");
    const missing = await firstMissing(client, pod);
    if (missing) {
      await hold(client, pod, "ContainerCreating", `${missing} not found`);
      return "blocked";
    }
    onStart();
    await report(client, pod, ending ?? { is: "running" });
  }
  return "settled";
}

function gatesHaveChanged(pod: Pod): boolean {
  return Boolean(pod.spec.readinessGates?.length) && gatesAreOpen(pod) !== isReady(pod);
}

async function firstMissing(client: KubeClient, pod: Pod): Promise<string | undefined> {
  for (const { kind, name } of namedConfigs(pod.spec).filter(({ essential }) => essential)) {
    if (!(await client.get(CONFIG_KINDS[kind], { namespace: pod.metadata.namespace, name })))
      return `${kind} "${name}"`;
  }
  return undefined;
}

async function hold(client: KubeClient, pod: Pod, reason: string, message?: string): Promise<Outcome> {
  const shown = pod.status?.containerStatuses?.[0]?.state?.waiting;
  if (shown?.reason !== reason || shown.message !== message)
    await report(client, pod, { is: "waiting", reason, message });
  return "settled";
}

/** The write has preconditions, and fails if the pod has changed since it was read. */
async function report(client: KubeClient, pod: Pod, stage: Stage): Promise<void> {
  const { uid, resourceVersion } = pod.metadata;
  const status = podStatus(pod, stage, new Date().toISOString());
  await client.patch(pod, { metadata: { uid, resourceVersion }, status }, { type: "merge", subresource: "status" });
}
