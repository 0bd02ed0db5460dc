import { keyOf, SERVICE, type Service } from "../../../shared/k8s/mod.ts";
import { asksForBalancer, balancerClassOf, isBalancer, type LinkConfig } from "../../../shared/policy/mod.ts";
import type { Cause, Gap } from "./gap.ts";
import type { Subject } from "./subject.ts";

/** The LoadBalancer Services that select forwarded pods or name the host's class, and get no load balancer from any link. */
export async function balancerGaps({ link, siblings, workloads, list }: Subject): Promise<Gap[]> {
  const balancers = ((await list(SERVICE)) ?? []).filter(isBalancer);
  const isForLink = ({ metadata, spec }: Service): boolean =>
    spec.loadBalancerClass === balancerClassOf(link) || workloads.serving.has(keyOf(metadata));
  const asking = balancers.filter((service) => asksForBalancer(service, link));
  const overLimit = new Set(asking.sort(byPrecedence).slice(link.expose?.loadBalancers ?? 0));
  return balancers
    .filter(isForLink)
    .filter((service) => !siblings.some((sibling) => asksForBalancer(service, sibling)))
    .filter((service) => !asksForBalancer(service, link) || overLimit.has(service))
    .map((service) => ({ kind: SERVICE.kind, object: service.metadata, ...causeOf(service, link) }));
}

/** One that has its address keeps its place, and the older of two others comes first. */
function byPrecedence(one: Service, other: Service): number {
  const hasAddress = ({ status }: Service): number => Number(Boolean(status?.loadBalancer?.ingress?.length));
  const madeAt = ({ metadata }: Service): string => metadata.creationTimestamp ?? "";
  return hasAddress(other) - hasAddress(one) || madeAt(one).localeCompare(madeAt(other));
}

function causeOf(service: Service, link: LinkConfig): Cause {
  const key = "expose.loadBalancers";
  const most = link.expose?.loadBalancers ?? 0;
  const naming = `"loadBalancerClass: ${balancerClassOf(link)}"`;
  if (most === 0) {
    const fix = `set ${key} in the config of both sites, and give each Service ${naming} or the link expose.default`;
    return { key, why: `${link.host} gives this link no load balancer`, fix };
  }
  if (asksForBalancer(service, link)) {
    const fix = `raise ${key} in ${link.host}'s config, or delete another load balancer`;
    return { key, why: `${link.host} gives this link no more load balancers than ${most}`, fix };
  }
  // The class of a LoadBalancer Service cannot be changed.
  const fix = `make each Service again with ${naming}`;
  if (service.spec.loadBalancerClass)
    return { key, why: `the load balancer is of a class that ${key} does not serve`, fix };
  return {
    key: "expose.default",
    why: "the load balancer names no class",
    fix: `${fix}, or set the link's expose.default`,
  };
}
