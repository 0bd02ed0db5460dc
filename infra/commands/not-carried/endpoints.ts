import { keyOf, type Pod, SERVICE, type Service } from "../../../shared/k8s/mod.ts";
import { whyNotRouted } from "../../../shared/policy/mod.ts";
import type { Gap } from "./gap.ts";
import type { Subject } from "./subject.ts";
import { selectorOf } from "./workloads.ts";

/** The Services beside forwarded pods whose copies lack the endpoints that are outside the host. */
export function endpointGaps({ link, isRouted, workloads }: Subject): Gap[] {
  const { host, network } = link;
  // A tenant's copy of the config need not list the ranges.
  const isOutOfReach = ({ status: { podIP } = {} }: Pod): boolean =>
    podIP !== undefined && (!isRouted || (network?.routed !== undefined && whyNotRouted(podIP, link) !== undefined));
  const whyOf = (service: Service): string | undefined => {
    if (service.spec.type === "ExternalName") return undefined;
    if (!selectorOf(service)) return isRouted ? undefined : `endpoints that are written by hand do not reach ${host}`;
    if (!workloads.podsElsewhere(service).some(isOutOfReach)) return undefined;
    return workloads.serving.has(keyOf(service.metadata))
      ? `the pods are on both sides of an unrouted link, and on ${host} the Service leads only to those there`
      : `the pods are beyond an unrouted link, so on ${host} the Service has no endpoint`;
  };
  const fix = `if ${host}'s pods can reach those addresses, list their ranges in network.routed at both sites, outside clusters.${host}.ranges; otherwise run the Service's pods on ${host}`;
  return workloads.nearby.flatMap((service) => {
    const why = whyOf(service);
    return why ? [{ kind: SERVICE.kind, object: service.metadata, key: "network.routed", why, fix }] : [];
  });
}
