import {
  GRPC_ROUTE,
  HTTP_ROUTE,
  INGRESS,
  type Kind,
  type KubeObject,
  type Labels,
  type Requirement,
} from "../../../shared/k8s/mod.ts";

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: (Omit<Requirement, "values"> & { values?: string[] })[];
}

interface ObjectReference {
  kind?: string;
  namespace?: string;
  name: string;
}

export type Route = KubeObject & {
  spec?: { parentRefs?: ObjectReference[]; rules?: { backendRefs?: ObjectReference[] }[] };
};
export type NetworkPolicy = KubeObject & { spec?: { podSelector?: LabelSelector } };
export type Budget = KubeObject & { spec?: { selector?: LabelSelector } };

export const NETWORK_POLICY: Kind<NetworkPolicy> = { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy" };
export const BUDGET: Kind<Budget> = { apiVersion: "policy/v1", kind: "PodDisruptionBudget" };

/** The kinds that are counted, and that `up` may have no right to list. */
export const COUNTED_KINDS: Kind[] = [INGRESS, HTTP_ROUTE, GRPC_ROUTE, NETWORK_POLICY, BUDGET];
