// What the functions for DNS and load balancers tell each other.
import type { KubeObject } from "../k8s/mod.ts";
import { virtualKind } from "./virtual-objects.ts";

/** A Corefile must fit in a ConfigMap, and more namespaces than this never do. */
export const MOST_LISTED_NAMESPACES = 2500;

/** From a tenant's bridge, under the tenant's name: the namespaces that the link covers or has pods in, oldest first. */
export interface NamespaceList extends KubeObject {
  names: string[];
}
export const NAMESPACE_LIST = virtualKind<NamespaceList>("NamespaceList");

/** From namespace-sync: the tenant's list has the namespace of this name. It wakes tenant-dns. */
export interface LentNamespace extends KubeObject {
  version?: string;
}
export const LENT_NAMESPACE = virtualKind<LentNamespace>("LentNamespace");

/** From tenant-dns, under the tenant's name: the address that pods get as their name server. */
export interface TenantDns extends KubeObject {
  address: string;
}
export const TENANT_DNS = virtualKind<TenantDns>("TenantDns");

/** From balancer-admit, under the tenant's name: which Services may be load balancers on the host, by key. */
export interface BalancerPlaces extends KubeObject {
  admitted: string[];
  /** Those that are load balancers, and are past a limit that has been lowered. */
  excess: string[];
}
export const BALANCER_PLACES = virtualKind<BalancerPlaces>("BalancerPlaces");

/** The reasons of the Events that podferry gives a Service or an EndpointSlice. */
export const NETWORK_REASON = {
  noRoom: "TooManyLoadBalancers",
  endpointRefused: "EndpointRefused",
} as const;
