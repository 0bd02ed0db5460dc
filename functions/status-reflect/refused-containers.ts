// An ephemeral container that the host refuses gets its status from podferry. `kubectl debug` prints the message of a
// waiting container, and waits until it runs or has terminated, so the container is shown briefly as waiting and then
// as terminated.

import type { LinkContext, Pod } from "podferry";
import { type ContainerStatus, type PodStatus, timestamp } from "podferry/k8s";
import { isRefusedContainer, POD_VERDICT, REASON, TIMERS } from "podferry/policy";

/** What a kubelet reports for a container that could not be started. */
const START_ERROR = 128;

/** The tenant pod's new `status` with those containers, and when the next of them is to end. */
export async function withRefusals(
  tenantPod: Pod,
  hostPod: Pod,
  status: PodStatus,
  { host, now }: LinkContext,
): Promise<{ status: PodStatus; againInMs?: number }> {
  const statuses = new Map(status.ephemeralContainerStatuses?.map((each) => [each.name, each]));
  const onHost = new Set(hostPod.spec.ephemeralContainers?.map(({ name }) => name));
  const open = (tenantPod.spec.ephemeralContainers ?? []).filter(
    ({ name }) => !onHost.has(name) && !statuses.get(name)?.state?.terminated,
  );
  if (open.length === 0) return { status };

  const { object: verdict } = await host.get(POD_VERDICT, tenantPod.metadata);
  const refusals = verdict?.tenantUid === tenantPod.metadata.uid ? verdict?.refusedContainers : undefined;
  const refusalOf = new Map(refusals?.map((each) => [each.name, each]));
  let againInMs: number | undefined;
  for (const { name, image = "" } of open) {
    const shown = statuses.get(name);
    const refusal = refusalOf.get(name);
    const isRecent = refusal !== undefined && now.getTime() - Date.parse(refusal.at) < TIMERS.refusedContainerWaitMs;
    if (shown && isRefusedContainer(shown) && !isRecent) {
      statuses.set(name, terminated(shown, now));
    } else if (refusal) {
      const state = { waiting: { reason: REASON.changeRefused, message: refusal.message } };
      statuses.set(name, { name, image, imageID: "", ready: false, restartCount: 0, state });
      againInMs = TIMERS.refusedContainerWaitMs;
    }
  }
  return { status: { ...status, ephemeralContainerStatuses: [...statuses.values()] }, againInMs };
}

function terminated(waiting: ContainerStatus, now: Date): ContainerStatus {
  const end = {
    ...waiting.state?.waiting,
    exitCode: START_ERROR,
    startedAt: timestamp(now),
    finishedAt: timestamp(now),
  };
  return { ...waiting, state: { terminated: end } };
}
