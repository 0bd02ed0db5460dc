import type * as k8s from "@kubernetes/client-node";

/** A generated Kubernetes type as it is on the wire, where a time is a string. */
type Plain<T> = T extends Date
  ? string
  : T extends (infer Element)[]
    ? Plain<Element>[]
    : T extends object
      ? { [Field in keyof T]: Plain<T[Field]> }
      : T;

export type Labels = Record<string, string>;

/** Quantities by resource name, such as `{ cpu: "500m" }`. */
export type Resources = Record<string, string>;

/** Where an object is, among those of its kind. */
export interface ObjectName {
  namespace?: string;
  name: string;
}

export type Metadata = Plain<k8s.V1ObjectMeta> & ObjectName;

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
}

/** An object of a kind that podferry has no type for. */
export type AnyObject = KubeObject & Record<string, unknown>;

export type Container = Plain<k8s.V1Container>;
export type ContainerStatus = Plain<k8s.V1ContainerStatus>;
export type PodCondition = Plain<k8s.V1PodCondition>;
export type PodSpec = Plain<k8s.V1PodSpec>;
export type PodStatus = Plain<k8s.V1PodStatus>;
export type NodeCondition = Plain<k8s.V1NodeCondition>;
export type NodeStatus = Plain<k8s.V1NodeStatus>;
export type Taint = Plain<k8s.V1Taint>;
export type Toleration = Plain<k8s.V1Toleration>;
export type Volume = Plain<k8s.V1Volume>;
export type NodeSelectorTerm = Plain<k8s.V1NodeSelectorTerm>;
export type TopologyTerm = Plain<k8s.V1TopologySelectorTerm>;
export type Projection = Plain<k8s.V1VolumeProjection>;

export type Pod = KubeObject & { spec: PodSpec; status?: PodStatus };
export type Node = KubeObject & { spec?: Plain<k8s.V1NodeSpec>; status?: NodeStatus };
export type Namespace = KubeObject & { status?: Plain<k8s.V1NamespaceStatus> };
export type ConfigMap = KubeObject & Omit<Plain<k8s.V1ConfigMap>, keyof KubeObject>;
export type Secret = KubeObject & Omit<Plain<k8s.V1Secret>, keyof KubeObject>;
export type Service = KubeObject & { spec: Plain<k8s.V1ServiceSpec>; status?: Plain<k8s.V1ServiceStatus> };
export type EndpointSlice = KubeObject & Omit<Plain<k8s.V1EndpointSlice>, keyof KubeObject>;
export type Ingress = KubeObject & { spec?: Plain<k8s.V1IngressSpec>; status?: Plain<k8s.V1IngressStatus> };
export type IngressClass = KubeObject & { spec?: Plain<k8s.V1IngressClassSpec> };
export type Deployment = KubeObject & { spec: Plain<k8s.V1DeploymentSpec>; status?: Plain<k8s.V1DeploymentStatus> };
export type KubeEvent = KubeObject & Omit<Plain<k8s.CoreV1Event>, keyof KubeObject>;
export type Definition = KubeObject & {
  spec: { group: string; scope: string; names: { kind: string }; versions: { name: string; served: boolean }[] };
};
export type VolumeClaim = KubeObject & {
  spec?: Plain<k8s.V1PersistentVolumeClaimSpec>;
  status?: Plain<k8s.V1PersistentVolumeClaimStatus>;
};
export type PersistentVolume = KubeObject & {
  spec?: Plain<k8s.V1PersistentVolumeSpec>;
  status?: Plain<k8s.V1PersistentVolumeStatus>;
};
export type StorageClass = KubeObject & Omit<Plain<k8s.V1StorageClass>, keyof KubeObject>;
export type Lease = KubeObject & { spec: Plain<k8s.V1LeaseSpec> };

/** A kind of object. Reads of it are typed as `T`. */
export interface Kind<T extends KubeObject = KubeObject> {
  apiVersion: string;
  kind: string;
  /** Never set: it only carries `T`. */
  readonly objectType?: T;
}

export const POD: Kind<Pod> = { apiVersion: "v1", kind: "Pod" };
export const NODE: Kind<Node> = { apiVersion: "v1", kind: "Node" };
export const NAMESPACE: Kind<Namespace> = { apiVersion: "v1", kind: "Namespace" };
export const CONFIG_MAP: Kind<ConfigMap> = { apiVersion: "v1", kind: "ConfigMap" };
export const SECRET: Kind<Secret> = { apiVersion: "v1", kind: "Secret" };
export const SERVICE: Kind<Service> = { apiVersion: "v1", kind: "Service" };
export const EVENT: Kind<KubeEvent> = { apiVersion: "v1", kind: "Event" };
export const VOLUME_CLAIM: Kind<VolumeClaim> = { apiVersion: "v1", kind: "PersistentVolumeClaim" };
export const PERSISTENT_VOLUME: Kind<PersistentVolume> = { apiVersion: "v1", kind: "PersistentVolume" };
export const STORAGE_CLASS: Kind<StorageClass> = { apiVersion: "storage.k8s.io/v1", kind: "StorageClass" };
export const ENDPOINT_SLICE: Kind<EndpointSlice> = { apiVersion: "discovery.k8s.io/v1", kind: "EndpointSlice" };
/** An EndpointSlice's labels for its Service, and for who keeps it. */
export const SERVICE_NAME = "kubernetes.io/service-name";
export const SLICE_MANAGER = "endpointslice.kubernetes.io/managed-by";
export const INGRESS: Kind<Ingress> = { apiVersion: "networking.k8s.io/v1", kind: "Ingress" };
export const INGRESS_CLASS: Kind<IngressClass> = { apiVersion: "networking.k8s.io/v1", kind: "IngressClass" };
export const GATEWAY: Kind = { apiVersion: "gateway.networking.k8s.io/v1", kind: "Gateway" };
export const HTTP_ROUTE: Kind = { apiVersion: "gateway.networking.k8s.io/v1", kind: "HTTPRoute" };
export const GRPC_ROUTE: Kind = { apiVersion: "gateway.networking.k8s.io/v1", kind: "GRPCRoute" };
export const DEPLOYMENT: Kind<Deployment> = { apiVersion: "apps/v1", kind: "Deployment" };
export const DEFINITION: Kind<Definition> = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
export const LEASE: Kind<Lease> = { apiVersion: "coordination.k8s.io/v1", kind: "Lease" };

export function isKind<T extends KubeObject>(kind: Kind<T>, object: KubeObject): object is T {
  return sameKind(kind, object);
}

export function sameKind(one: Kind, other: Kind): boolean {
  return one.kind === other.kind && one.apiVersion === other.apiVersion;
}

/** `namespace/name`, or `name` alone: an event's subject, and a function's default key. */
export function keyOf({ namespace, name }: ObjectName): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function parseKey(key: string): ObjectName {
  const slash = key.indexOf("/");
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

export function pickEntries(entries: Labels | undefined, keep: (key: string) => boolean): Labels {
  return Object.fromEntries(Object.entries(entries ?? {}).filter(([key]) => keep(key)));
}

export function isAmong(kinds: Kind[], kind: Kind): boolean {
  return kinds.some((each) => sameKind(each, kind));
}
