// Who has which address in a tenant. Only the fields that decide where a connection goes are kept.
import {
  type EndpointSlice,
  isFinished,
  isReady,
  isTerminating,
  keyOf,
  type Labels,
  type Node,
  type Pod,
  SERVICE_NAME,
  type Service,
} from "../k8s/mod.ts";
import { LABEL } from "../protocol/mod.ts";
import { Table } from "./table.ts";
import { canonical } from "./target.ts";

export interface NodeEntry {
  addresses: string[];
  /** Set on a mirror. */
  host?: string;
}

export interface PodEntry {
  namespace: string;
  name: string;
  uid: string;
  node: string;
  labels?: Labels;
  addresses: string[];
  /** Its addresses are its node's. */
  hostNetwork: boolean;
  /** Ready, and not terminating. */
  isReady: boolean;
  namedPorts: { name?: string; containerPort: number }[];
}

export interface ServiceEntry {
  namespace: string;
  name: string;
  addresses: string[];
  /** Empty where its endpoints are written by hand. */
  selector: Labels;
  ports: { name?: string; port: number; targetPort?: number | string }[];
}

export interface SliceEntry {
  /** As `namespace/name`. */
  service: string;
  readyAddresses: string[];
  ports: { name?: string; port?: number }[];
}

export class Addresses {
  readonly nodes = new Table(nodeEntry, ({ addresses }) => addresses);
  /** Also by namespace, whose name has no dot or colon and so is never an address. */
  readonly pods = new Table(podEntry, ({ addresses, namespace }) => [...addresses, namespace]);
  readonly services = new Table(serviceEntry, ({ addresses }) => addresses);
  readonly slices = new Table(sliceEntry, ({ service }) => [service]);
}

function nodeEntry({ metadata, status }: Node): NodeEntry {
  const addresses = status?.addresses?.map(({ address }) => canonical(address)) ?? [];
  return { addresses, host: metadata.labels?.[LABEL.host] };
}

/** A finished pod still shows its address, which another pod may have by now. */
function podEntry(pod: Pod): PodEntry | undefined {
  const { metadata, spec, status } = pod;
  if (!spec.nodeName || isFinished(pod)) return undefined;
  const ips = [status?.podIP, ...(status?.podIPs ?? []).map(({ ip }) => ip)];
  const sidecars = spec.initContainers?.filter(({ restartPolicy }) => restartPolicy === "Always") ?? [];
  return {
    namespace: metadata.namespace ?? "",
    name: metadata.name,
    uid: metadata.uid ?? "",
    node: spec.nodeName,
    labels: metadata.labels,
    addresses: ips.flatMap((ip) => (ip ? canonical(ip) : [])),
    hostNetwork: spec.hostNetwork === true || (status?.podIP !== undefined && status.podIP === status.hostIP),
    isReady: isReady(pod) && !isTerminating(pod),
    namedPorts: [...spec.containers, ...sidecars].flatMap(({ ports = [] }) =>
      ports.filter((port) => port.name && isTcp(port)),
    ),
  };
}

function serviceEntry({ metadata: { namespace = "", name }, spec }: Service): ServiceEntry {
  const addresses = (spec.clusterIPs ?? []).filter((ip) => ip !== "None").map(canonical);
  return { namespace, name, addresses, selector: spec.selector ?? {}, ports: spec.ports?.filter(isTcp) ?? [] };
}

function sliceEntry({ metadata, endpoints, ports }: EndpointSlice): SliceEntry | undefined {
  const name = metadata.labels?.[SERVICE_NAME];
  if (!name) return undefined;
  const ready = (endpoints ?? []).filter(({ conditions }) => conditions?.ready !== false);
  return {
    service: keyOf({ namespace: metadata.namespace, name }),
    // Only an endpoint's first address has a meaning.
    readyAddresses: ready.flatMap(({ addresses }) => addresses.slice(0, 1)).map(canonical),
    ports: ports?.filter(isTcp) ?? [],
  };
}

function isTcp({ protocol = "TCP" }: { protocol?: string }): boolean {
  return protocol === "TCP";
}
