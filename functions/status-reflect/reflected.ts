import {
  type Container,
  type ContainerStatus,
  conditionOf,
  isFinished,
  type Pod,
  type PodCondition,
  type PodStatus,
} from "../../shared/model/mod.ts";

/** A kubelet takes these away again, so one that the host pod lacks must go. */
const PASSING_CONDITIONS = ["PodResizePending", "PodResizeInProgress", "AllContainersRestarting"];

/** The host pod's status as the tenant pod's. Unless `mayBeReady`, the pod is not made Ready. */
export function reflected(tenantPod: Pod, hostPod: Pod, mayBeReady: boolean): PodStatus {
  const { spec, status: own = {} } = tenantPod;
  const { status: host = {} } = hostPod;
  return {
    ...host,
    // A kubelet that restarts a pod's sandbox may report it Pending again.
    phase: host.phase === "Pending" && own.phase === "Running" ? "Running" : host.phase,
    qosClass: own.qosClass,
    observedGeneration: own.observedGeneration,
    nominatedNodeName: own.nominatedNodeName,
    resourceClaimStatuses: own.resourceClaimStatuses,
    conditions: conditionsFor(tenantPod, hostPod, mayBeReady),
    containerStatuses: ofOwn(host.containerStatuses, spec.containers),
    initContainerStatuses: ofOwn(host.initContainerStatuses, spec.initContainers),
    ephemeralContainerStatuses: ofOwn(host.ephemeralContainerStatuses, spec.ephemeralContainers),
  };
}

/** Without the containers that the host injected. */
function ofOwn(statuses: ContainerStatus[] | undefined, containers: Container[] = []): ContainerStatus[] | undefined {
  return statuses?.filter(({ name }) => containers.some((container) => container.name === name));
}

function conditionsFor(tenantPod: Pod, hostPod: Pod, mayBeReady: boolean): PodCondition[] {
  const gates = (tenantPod.spec.readinessGates ?? []).map(({ conditionType }) => conditionType);
  const gatesAreOpen = gates.every((type) => conditionOf(tenantPod, type)?.status === "True");

  const choose = (type: string): PodCondition | undefined => {
    const own = conditionOf(tenantPod, type);
    const found = conditionOf(hostPod, type);
    const host = found && { ...found, observedGeneration: undefined };
    if (gates.includes(type)) return own;
    // A pod with a preset node has no scheduler to say so.
    if (type === "PodScheduled") return own ?? host;
    // A Job's failure policy must learn that a kubelet ended the pod under pressure.
    if (type === "DisruptionTarget") return own ?? (isFinished(hostPod) ? host : undefined);
    if (type === "Ready" && host?.status === "True" && !(mayBeReady && gatesAreOpen)) {
      const reason = gatesAreOpen ? "NodeNotReady" : "ReadinessGatesNotReady";
      return own?.status === "False" ? own : { ...host, status: "False", reason };
    }
    return host ?? (PASSING_CONDITIONS.includes(type) ? undefined : own);
  };
  // The tenant's order comes first, so that nothing is written for the order's sake.
  const types = [tenantPod, hostPod].flatMap(({ status }) => status?.conditions ?? []).map(({ type }) => type);
  return [...new Set(types)].flatMap((type) => choose(type) ?? []);
}
