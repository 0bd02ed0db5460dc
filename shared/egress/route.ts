// Decides which connections go over the relay.
import { isIP } from "node:net";
import { keyOf } from "../k8s/mod.ts";
import type { LinkConfig } from "../policy/mod.ts";
import type { Addresses, PodEntry, ServiceEntry } from "./addresses.ts";
import type { Target } from "./target.ts";

/** A port of a Ready forwarded pod. */
export interface Backend {
  link: LinkConfig;
  pod: { namespace: string; name: string; uid: string };
  port: number;
}

export interface Route {
  backends: Backend[];
  /** Whether the target itself is dialled, once no backend is left to try. */
  direct: boolean;
  /** Set where the target is a Service's cluster IP. */
  service?: ServiceEntry;
}

/** One of a Service's Ready endpoints. `pod` is unset where its address is not that of one pod alone. */
interface Endpoint {
  pod?: PodEntry;
  port: number;
}

const DIRECT: Route = { backends: [], direct: true };

/** A host reports its pods' addresses, so it must not be able to draw the traffic of a node or another pod to itself. */
export function routeTo({ host, port }: Target, addresses: Addresses, links: LinkConfig[]): Route {
  if (!isIP(host) || holderCount(host, addresses) !== 1) return DIRECT;
  const [service] = addresses.services.find(host);
  const endpoints = service ? endpointsOf(service, port, addresses) : [{ pod: podAt(host, addresses), port }];
  const backends = endpoints.flatMap((endpoint) => backendFor(endpoint, addresses, links) ?? []);
  if (backends.length === 0) return DIRECT;
  return { backends, direct: backends.length < endpoints.length, service };
}

function holderCount(address: string, { nodes, pods, services }: Addresses): number {
  return nodes.find(address).length + pods.find(address).length + services.find(address).length;
}

/** The pod that has this address to itself. */
function podAt(address: string, addresses: Addresses): PodEntry | undefined {
  if (!isIP(address) || holderCount(address, addresses) !== 1) return undefined;
  return addresses.pods.find(address).find(({ hostNetwork }) => !hostNetwork);
}

/** A selector names the pods themselves, so it serves also where two hosts give out the same addresses. */
function endpointsOf(service: ServiceEntry, port: number, addresses: Addresses): Endpoint[] {
  const servicePort = service.ports.find((each) => each.port === port);
  if (!servicePort) return [];
  const selector = Object.entries(service.selector);
  if (selector.length === 0) return endpointsByHand(service, servicePort.name, addresses);
  return addresses.pods
    .find(service.namespace)
    .filter(({ isReady, labels }) => isReady && selector.every(([key, value]) => labels?.[key] === value))
    .flatMap((pod) => {
      const podPort = portOf(pod, servicePort.targetPort ?? port);
      return podPort === undefined ? [] : [{ pod, port: podPort }];
    });
}

function endpointsByHand(service: ServiceEntry, portName: string | undefined, addresses: Addresses): Endpoint[] {
  return addresses.slices.find(keyOf(service)).flatMap(({ readyAddresses, ports }) => {
    const port = ports.find(({ name = "" }) => name === (portName ?? ""))?.port;
    return port === undefined ? [] : readyAddresses.map((address) => ({ pod: podAt(address, addresses), port }));
  });
}

function portOf({ namedPorts }: PodEntry, targetPort: number | string): number | undefined {
  if (typeof targetPort === "number") return targetPort;
  return namedPorts.find(({ name }) => name === targetPort)?.containerPort;
}

function backendFor({ pod, port }: Endpoint, { nodes }: Addresses, links: LinkConfig[]): Backend | undefined {
  if (!pod?.isReady) return undefined;
  const { namespace, name, uid, node } = pod;
  const link = links.find(({ host }) => host === nodes.get(node)?.host);
  return link && { link, pod: { namespace, name, uid }, port };
}
