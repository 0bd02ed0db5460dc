import type { Kind, Labels, Selector, Taint, Toleration } from "../k8s/mod.ts";
import type { Side } from "../protocol/mod.ts";

export interface NodePolicy {
  /** Unset: the workers, or else all nodes. */
  selector?: Selector;
  /** The mirrors' name, in which `{node}` stands exactly once for the host node's. */
  name: string;
  labels: Labels;
  /** Patterns for the host's labels that mirrors do not get. */
  dropLabels?: string[];
  /** Unset: a tenant with nodes of its own gets the opt-in taint. */
  taints?: Taint[];
  onHostLoss: "evict" | "hold";
}

export interface PodPolicy {
  namespaces?: Selector;
  tolerations: Toleration[];
  security: "privileged" | "baseline" | "restricted";
  volumes: string[];
  placement: "scheduler" | "direct";
  placementTimeoutMs: number;
  patch?: Record<string, unknown>;
  patchAnnotation: boolean;
  /** Patterns for the tenant's labels and annotations that host pods do not get. */
  dropMarks?: string[];
  systemDaemonSets: boolean;
  /** Unset: a drain of the host ignores the tenant's disruption budgets. */
  budgets?: BudgetPolicy;
  /** The host's classes onto which the tenant's priorities are mapped. */
  priorityClasses?: string[];
}

export interface BudgetPolicy {
  /** How long a budget may hold a cordoned node. */
  maxBlockMs: number;
}

/** A ResourceQuota's `hard`: a quantity for each resource. */
export type Quota = Record<string, string>;

export interface DemandPolicy {
  maxPods: number;
  /** How long a pod asks this host for a node before it asks the next. */
  timeoutMs: number;
  image: string;
}

export interface StoragePolicy {
  /** The host's classes that it lends. Unset: its default class. */
  classes?: string[];
  /** Classes of the tenant's own, each with the host's class that serves it on mirrors. */
  standFor?: Record<string, string>;
}

export interface DnsPolicy {
  image: string;
  replicas: number;
  /** Unset: a pod's own full name has the host namespace. */
  hostsImage?: string;
  /** Names in the tenant, each with the host's Service that it means. Both are `<service>.<namespace>`. */
  hostServices?: Record<string, string>;
}

/** The ways in from outside. The host's config decides all but `default`. */
export interface ExposePolicy {
  /** Patterns, in which `*` is one or more labels. */
  hostnames?: string[];
  ingressClass?: string;
  /** Each is `<namespace>/<name>`. */
  gateways?: string[];
  loadBalancers?: number;
  nodePorts?: PortRange;
  /** Patterns for the annotations that reach the host's controllers. */
  annotations?: string[];
  /** The link also takes what names no class. */
  default?: boolean;
}

export interface PortRange {
  first: number;
  last: number;
}

export interface NetworkPolicy {
  /** The ranges outside the host that its pods can reach. */
  routed?: string[];
  /** The range in which the tenant's own cluster IPs work on the host. */
  serviceRange?: string;
  /** The tenant's network policies are carried. `isolate` sets this too. */
  policies?: boolean;
  /** The tenant's pods meet only each other and the allowances. */
  isolate?: boolean;
  allowFrom?: Allowance[];
  allowTo?: Allowance[];
}

/** A namespace of the host's, or a range of addresses. */
export type Allowance = { namespace: string; cidr?: undefined } | { cidr: string; namespace?: undefined };

/** The sections of a link that are off until they are set. Only then do they cost a watch or a right. */
export const OPTIONAL_SECTIONS = ["storage", "dns", "expose", "network", "quota", "demand"] as const;

/** A link as one config file has it, with defaults filled in and `{tenant}` and `{host}` replaced. Plain JSON. */
export interface LinkConfig {
  /** `<tenant>:<host>` */
  name: string;
  tenant: string;
  host: string;
  shard?: string;
  nodes: NodePolicy;
  pods: PodPolicy;
  /** Unset: the link carries no volume claims. */
  storage?: StoragePolicy;
  dns?: DnsPolicy;
  expose?: ExposePolicy;
  network?: NetworkPolicy;
  quota?: Quota;
  demand?: DemandPolicy;
  sync?: SyncEntry[];
  /** With `dns` or `network`: the host's `ranges`, and every `serviceRange` that it grants. No endpoint may lead there. */
  hostRanges?: string[];
  /** With `dns` or `network.policies`: the tenant's `apiServer` as this config has it. On a host, that one is trusted. */
  configuredApiServer?: string;
}

/** A kind that a link carries with no code. */
export interface SyncEntry {
  apiVersion: string;
  kind: string;
  plural?: string;
  from: Side;
  selector?: Selector;
  /** What the host's operator makes for a copy. `nameAt` is the path of the field that names it. */
  returns?: { apiVersion: string; kind: string; plural?: string; nameAt: string }[];
}

/** A link as both of its sides have agreed on it. */
export interface Link extends LinkConfig {
  /** The UID of each cluster's `kube-system` namespace. */
  ids: Record<Side, string>;
  /** The URL at which the tenant's pods reach its API. */
  apiServer: string;
  /** The tenant's kinds that both sites announce a sync for, and whether a new pod waits for their copies. */
  syncedKinds?: { kind: Kind; holdsPods: boolean }[];
  /** With `dns`: the tenant's bridge publishes a NamespaceList. */
  listsNamespaces?: boolean;
  /** With `network.policies`: what state has of the tenant's policies may be out of date, so new pods wait. */
  cannotWatchPolicies?: true;
  /** The tenant's config has `demand` and the host's does not, so it is off. */
  hostLacksDemand?: true;
  /** Each cluster's DNS domain, where its config names one. */
  domains?: Partial<Record<Side, string>>;
  /** Where the tenant's API server reaches podferry as the mirrors' kubelet, if that is turned on. */
  kubelet?: {
    address: string;
    /** What `address` resolves to, where that is a name. */
    ip?: string;
    port: number;
    /** Where this is set, `address` has this type, and a mirror keeps its node's addresses of the other types. */
    addressType?: KubeletAddressType;
  };
}

/** Every type of a node's address but `InternalIP`, at which clients expect its node ports and host ports. */
export const KUBELET_ADDRESS_TYPES = ["ExternalDNS", "InternalDNS", "ExternalIP", "Hostname"] as const;
export type KubeletAddressType = (typeof KUBELET_ADDRESS_TYPES)[number];

export function domainOf({ domains }: Link, side: Side): string {
  return domains?.[side] ?? "cluster.local";
}
