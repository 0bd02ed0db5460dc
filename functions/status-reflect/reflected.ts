import { isFinished, type Pod } from "podferry";
import {
  type Container,
  type ContainerStatus,
  conditionsByType,
  PASSING_CONDITIONS,
  type PodCondition,
  type PodStatus,
  readinessGatesOf,
} from "podferry/k8s";
import { isRefusedContainer } from "podferry/policy";
import { generationTranslator, type Translator } from "./generation.ts";

/** The host pod's status as the tenant pod's. Unless `mayBeReady`, the pod is not made Ready. */
export function reflected(tenantPod: Pod, hostPod: Pod, mayBeReady: boolean): PodStatus {
  const { spec, status: own = {} } = tenantPod;
  const { status: host = {} } = hostPod;
  const translate = generationTranslator(tenantPod, hostPod);
  return {
    ...host,
    // A kubelet that restarts a pod's sandbox may report it Pending again.
    phase: host.phase === "Pending" && own.phase === "Running" ? "Running" : host.phase,
    qosClass: own.qosClass,
    observedGeneration: translate(host.observedGeneration, own.observedGeneration),
    nominatedNodeName: own.nominatedNodeName,
    resourceClaimStatuses: own.resourceClaimStatuses,
    conditions: conditionsFor(tenantPod, hostPod, mayBeReady, translate),
    containerStatuses: ofOwn(host.containerStatuses, spec.containers),
    initContainerStatuses: ofOwn(host.initContainerStatuses, spec.initContainers),
    ephemeralContainerStatuses: withRefused(
      ofOwn(host.ephemeralContainerStatuses, spec.ephemeralContainers),
      own.ephemeralContainerStatuses,
    ),
  };
}

/** Without the containers that the host injected. */
function ofOwn(statuses: ContainerStatus[] | undefined, containers: Container[] = []): ContainerStatus[] | undefined {
  const names = new Set(containers.map(({ name }) => name));
  return statuses?.filter(({ name }) => names.has(name));
}

/**
 * Adds the statuses of the ephemeral containers that the host refused. An API server lets no container leave the state
 * `terminated`.
 */
function withRefused(fromHost: ContainerStatus[] = [], own: ContainerStatus[] = []): ContainerStatus[] | undefined {
  const statuses = new Map(fromHost.map((status) => [status.name, status]));
  for (const status of own.filter(isRefusedContainer)) {
    if (status.state?.terminated || !statuses.has(status.name)) statuses.set(status.name, status);
  }
  return statuses.size > 0 ? [...statuses.values()] : undefined;
}

function conditionsFor(tenantPod: Pod, hostPod: Pod, mayBeReady: boolean, translate: Translator): PodCondition[] {
  const inTenant = conditionsByType(tenantPod);
  const onHost = conditionsByType(hostPod);
  const gates = readinessGatesOf(tenantPod);
  const gatesAreOpen = [...gates].every((type) => inTenant.get(type)?.status === "True");

  const choose = (type: string): PodCondition | undefined => {
    const own = inTenant.get(type);
    const found = onHost.get(type);
    const host = found && {
      ...found,
      observedGeneration: translate(found.observedGeneration, own?.observedGeneration),
    };
    if (gates.has(type)) return own;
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
  // The tenant pod's order is kept, so that a mere difference in order causes no write.
  return [...new Set([...inTenant.keys(), ...onHost.keys()])].flatMap((type) => choose(type) ?? []);
}
