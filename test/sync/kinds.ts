import { DEFINITION, groupOf, guessPlural, type Kind, type ObjectName } from "../../shared/k8s/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";
import type { SyncedObject } from "../../shared/sdk/mod.ts";
import { type Scene, type SceneCluster, until } from "../support/mod.ts";

export type CustomKind = Kind<SyncedObject>;

interface DefinitionOptions {
  scope?: "Namespaced" | "Cluster";
  plural?: string;
  hasStatus?: boolean;
}

/** A kind in a group of the scene's own, since the clusters are shared. */
export function kindOf({ id }: Scene, kind: string): CustomKind {
  return { apiVersion: `${id}.example.test/v1`, kind };
}

/** Installs a definition that takes any fields, and waits until it is served. It goes when the test ends. */
export async function define(
  { id }: Scene,
  clusters: SceneCluster[],
  kind: CustomKind,
  { scope = "Namespaced", plural = guessPlural(kind), hasStatus = true }: DefinitionOptions = {},
): Promise<void> {
  const group = groupOf(kind);
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const version = {
    name: kind.apiVersion.slice(group.length + 1),
    served: true,
    storage: true,
    schema,
    subresources: hasStatus ? { status: {} } : {},
  };
  // An API server takes no definition in a group of Kubernetes' own without this.
  const annotations = { "api-approved.kubernetes.io": "unapproved, for a test" };
  const definition = {
    ...DEFINITION,
    metadata: { name: `${plural}.${group}`, labels: { "test.example/scene": id }, annotations },
    spec: { group, scope, names: { kind: kind.kind, plural }, versions: [version] },
  };
  await Promise.all(clusters.map((cluster) => cluster.create(definition)));
  await Promise.all(clusters.map((cluster) => isServed(cluster, kind)));
}

export async function isServed(cluster: SceneCluster, kind: CustomKind): Promise<void> {
  await until(`${cluster.name} serves ${kind.kind}`, () => cluster.list(kind));
}

/** An object in the scene's namespace, not yet created. */
export function objectOf({ namespace }: Scene, kind: CustomKind, name: string, spec: object = {}): SyncedObject {
  return { ...kind, metadata: { namespace, name }, spec };
}

/** Where a name in one of the tenant's namespaces is on a host. */
export function onHost(scene: Scene, name: string, namespace = scene.namespace): ObjectName {
  return { namespace: hostNamespace(scene.tenant.name, namespace), name };
}

/** Waits until the tenant's object has a copy on the host. */
export function copyOf(scene: Scene, source: SyncedObject, host = scene.host): Promise<SyncedObject> {
  const { name, namespace } = source.metadata;
  return until(`${name} has a copy`, () => host.get<SyncedObject>(source, onHost(scene, name, namespace)));
}

/** Plays the operator, which reports on a copy, and waits until the source shows that. */
export async function reportPhase(scene: Scene, source: SyncedObject, phase: string): Promise<void> {
  await scene.host.patch(await copyOf(scene, source), { status: { phase } }, { subresource: "status" });
  await until(`${source.metadata.name} is ${phase}`, async () => {
    const now = await scene.tenant.get<SyncedObject>(source, source.metadata);
    return now?.status?.phase === phase;
  });
}
