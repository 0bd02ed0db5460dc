// A pod that is bound to a mirror and is not forwarded. The host never hears of it, so the tenant's side says why.

import { type LinkContext, type ObjectName, POD, type Pod } from "podferry";
import { controllerOf, isDaemonSetPod } from "podferry/k8s";
import { hasRun, KEEP_OFF_MIRRORS, REASON, UNFORWARDED_POD } from "podferry/policy";
import { heldUp } from "./endings.ts";
import { writeStatus } from "./write-status.ts";

export interface Unforwarded {
  pod: Pod;
  message: string;
}

export async function readUnforwarded(
  name: ObjectName,
  { link, tenant }: LinkContext,
): Promise<Unforwarded | undefined> {
  const { object: unforwarded } = await tenant.get(UNFORWARDED_POD, name);
  if (unforwarded?.link !== link.name) return undefined;
  const { object: pod } = await tenant.get(POD, name, { from: "live" });
  // A pod that has run is forwarded whatever the `UnforwardedPod` says, and is about to be in the link's lane.
  return pod?.metadata.uid === unforwarded.tenantUid && !hasRun(pod)
    ? { pod, message: unforwarded.message }
    : undefined;
}

export async function explainUnforwarded({ pod, message }: Unforwarded, context: LinkContext): Promise<void> {
  if (pod.status?.reason === REASON.notForwarded && pod.status.message === message) return;
  await writeStatus(pod, heldUp(pod, { reason: REASON.notForwarded, message }), context);
  const owner = controllerOf(pod);
  const workload = `${owner?.kind ?? pod.kind} ${pod.metadata.namespace}/${owner?.name ?? pod.metadata.name}`;
  const harm = isDaemonSetPod(pod) ? " The pod blocks that DaemonSet's rollouts on every node." : "";
  context.log.warn(
    `${workload} is not forwarded to ${pod.spec.nodeName}: ${message}.${harm} ` +
      `To keep it off mirrors, give its pods ${KEEP_OFF_MIRRORS}`,
  );
}
