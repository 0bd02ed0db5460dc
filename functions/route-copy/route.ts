// The fields of the Gateway API's objects that podferry reads.
import { type Kind, type KubeObject, keyOf, type LinkConfig } from "podferry";

export const GATEWAY_GROUP = "gateway.networking.k8s.io";

export interface Route extends KubeObject {
  spec?: {
    parentRefs?: ParentRef[];
    hostnames?: string[];
    rules?: { filters?: Filter[]; backendRefs?: BackendRef[] }[];
  };
  status?: { parents?: ParentStatus[] };
}

export interface ParentRef {
  group?: string;
  kind?: string;
  namespace?: string;
  name: string;
  sectionName?: string;
  port?: number;
}

export interface BackendRef {
  namespace?: string;
  name: string;
  filters?: Filter[];
}

interface Filter {
  requestMirror?: { backendRef?: BackendRef };
}

export interface ParentStatus {
  parentRef: ParentRef;
  controllerName: string;
  conditions?: { message?: string }[];
}

export interface ReferenceGrant extends KubeObject {
  spec?: {
    from?: { group?: string; kind: string; namespace: string }[];
    to?: { group?: string; kind: string; name?: string }[];
  };
}

/** Every release of the Gateway API that has GRPCRoute in `v1` serves this version. */
export const REFERENCE_GRANT: Kind<ReferenceGrant> = { apiVersion: `${GATEWAY_GROUP}/v1beta1`, kind: "ReferenceGrant" };

export function isGateway({ group = GATEWAY_GROUP, kind = "Gateway" }: ParentRef): boolean {
  return group === GATEWAY_GROUP && kind === "Gateway";
}

/** `<namespace>/<name>`, as `expose.gateways` has it. */
export function gatewayOf(parent: ParentRef, route: Route): string {
  return keyOf({ namespace: parent.namespace ?? route.metadata.namespace, name: parent.name });
}

export function isOffered(parent: ParentRef, route: Route, { expose }: LinkConfig): boolean {
  return isGateway(parent) && (expose?.gateways ?? []).includes(gatewayOf(parent, route));
}

/** All that a route sends requests to, its mirrors too. */
export function backendsOf({ spec }: Route): BackendRef[] {
  return (spec?.rules ?? []).flatMap(({ filters = [], backendRefs = [] }) => {
    const allFilters = [...filters, ...backendRefs.flatMap((backend) => backend.filters ?? [])];
    return [...backendRefs, ...allFilters.flatMap(({ requestMirror }) => requestMirror?.backendRef ?? [])];
  });
}
