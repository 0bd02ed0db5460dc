// A copy of a Service is a load balancer on the host only while balancer-admit says so. service-copy keeps the rest of it.
import type { KubeObject, Service } from "../k8s/mod.ts";
import { ANNOTATION, LABEL, OUR_PREFIX } from "../protocol/mod.ts";
import type { LinkConfig } from "./link.ts";
import { lastWritten, writtenNames } from "./written.ts";

/** The `loadBalancerClass` by which a tenant's Service asks for a load balancer of this host's. */
export function balancerClassOf({ host }: LinkConfig): string {
  return OUR_PREFIX + host;
}

export function isBalancer({ spec }: Service): boolean {
  return spec?.type === "LoadBalancer";
}

/** Whether podferry has made the copy a load balancer. One that the host's owner has made so is left as it is. */
export function isCarriedBalancer({ metadata }: KubeObject): boolean {
  return metadata.labels?.[LABEL.balancer] !== undefined;
}

export function asksForBalancer(source: Service, link: LinkConfig): boolean {
  if (!isBalancer(source)) return false;
  const { loadBalancerClass } = source.spec;
  return loadBalancerClass ? loadBalancerClass === balancerClassOf(link) : link.expose?.default === true;
}

/** Each port of a load balancer takes a node port, and all of a host's tenants share those. */
export const MOST_BALANCER_PORTS = 100;

export function mayBeBalancer(source: Service, link: LinkConfig): boolean {
  return asksForBalancer(source, link) && (source.spec.ports?.length ?? 0) <= MOST_BALANCER_PORTS;
}

export function isGrantedPort(nodePort: number | undefined, { expose }: LinkConfig): boolean {
  const { first = 1, last = 0 } = expose?.nodePorts ?? {};
  return nodePort !== undefined && nodePort >= first && nodePort <= last;
}

/** A host gives every port of a NodePort Service a node port, so one that is not granted keeps them all closed. */
export function opensNodePorts({ spec }: Service, link: LinkConfig): boolean {
  return Boolean(spec.ports?.length && spec.ports.every(({ nodePort }) => isGrantedPort(nodePort, link)));
}

/** The keys of the tenant's annotations that podferry has put on a load balancer. */
export function passedAnnotationsOf(copy: Service): string[] {
  return writtenNames(lastWritten(copy), "annotations");
}

/** The merge patch that ends a copy's load balancer. The API server clears the other fields that only one has. */
export function withoutBalancer(copy: Service): { metadata: object; spec: object } {
  const annotations = [...passedAnnotationsOf(copy), ANNOTATION.written].map((key) => [key, null]);
  return {
    metadata: { labels: { [LABEL.balancer]: null }, annotations: Object.fromEntries(annotations) },
    spec: {
      type: "ClusterIP",
      loadBalancerSourceRanges: null,
      ports: copy.spec.ports?.map(({ nodePort, ...port }) => port),
    },
  };
}
