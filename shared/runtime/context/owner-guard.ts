import { ApiError, isKind, isMapping, type KubeObject, keyOf, NAMESPACE } from "../../k8s/mod.ts";
import { homeOf, isMadeFor, type Link } from "../../policy/mod.ts";
import { ANNOTATION, LABEL, REASON, Refusal } from "../../protocol/mod.ts";
import type { Cluster } from "../environment.ts";

/** No object has this version, so an apply that names it can create an object and cannot change one. */
const NO_SUCH_VERSION = "1";
const REPLACING_DIRECTIVES = ["$patch", "$retainKeys"];

/**
 * Holds one call's writes on a host to what podferry made for the link's tenant. It goes by what the runtime itself
 * has read, since an object that a function passes in may be one that the tenant wrote.
 */
export class OwnerGuard {
  readonly #link: Link;
  readonly #host: Cluster;
  readonly #inTenantNames: Cluster;
  /** The objects that this call has read, and that are the tenant's. */
  readonly #owned = new Set<string>();

  constructor(link: Link, host: Cluster, inTenantNames: Cluster) {
    this.#link = link;
    this.#host = host;
    this.#inTenantNames = inTenantNames;
  }

  /** Spares a later write of the object its live read. */
  remember(object: KubeObject): void {
    if (isMadeFor(this.#link.tenant, object)) this.#owned.add(identityOf(object));
  }

  /** The precondition under which an apply can hit nothing but the tenant's own object. */
  async beforeApply(object: KubeObject): Promise<{ uid?: string; resourceVersion?: string }> {
    const current = await this.#readOwn(object);
    return current ? { uid: current.metadata.uid } : { resourceVersion: NO_SUCH_VERSION };
  }

  /** Outside namespaces all tenants share one set of names, so a clash there is a refusal and no passing conflict. */
  async beforeCreate(object: KubeObject): Promise<void> {
    if (!homeOf(object, object.metadata)) await this.#readOwn(object);
  }

  async beforePatch(seen: KubeObject, patch: object): Promise<void> {
    if (changesOwner(seen, patch)) {
      throw new Error(`a patch may not change whose the ${describe(seen)} is: leave the labels ${LABEL.tenant}* alone`);
    }
    if (this.#owned.has(identityOf(seen))) return;
    const current = await this.#readOwn(seen);
    // The patch names the version that was seen, which must be the one that was found to be the tenant's.
    if (current?.metadata.resourceVersion !== seen.metadata.resourceVersion) {
      throw new ApiError(409, "Conflict", `the ${describe(seen)} has changed since it was read`);
    }
  }

  /** Resolves with false if the object that was seen is gone. */
  async beforeDelete(seen: KubeObject): Promise<boolean> {
    if (!isKind(NAMESPACE, seen) && this.#owned.has(identityOf(seen))) return true;
    const current = await this.#readOwn(seen);
    if (current && isKind(NAMESPACE, current) && !current.metadata.annotations?.[ANNOTATION.made]) {
      throw new Refusal(REASON.notOurs, `${this.#link.host}'s owner made the ${describe(seen)}, so podferry leaves it`);
    }
    return current !== undefined && current.metadata.uid === seen.metadata.uid;
  }

  /** The host's object of that name, if it has one. It throws if that is not the tenant's. */
  async #readOwn(object: KubeObject): Promise<KubeObject | undefined> {
    const { tenant, host } = this.#link;
    const isShared = !homeOf(object, object.metadata);
    if (isShared && (await this.#host.resource(object)).namespaced) {
      throw new Error(`the ${describe(object)} needs a metadata.namespace`);
    }
    const cluster = isShared ? this.#host : this.#inTenantNames;
    const current = await cluster.get(object, object.metadata);
    if (!current || isMadeFor(tenant, current)) return current;
    throw new Refusal(REASON.notOurs, `${host} has a ${describe(object)} that podferry did not make for ${tenant}`);
  }
}

function changesOwner(seen: KubeObject, patch: { metadata?: unknown }): boolean {
  const { metadata } = patch;
  const labels = isMapping(metadata) ? metadata.labels : undefined;
  const isReplaced = (part: unknown): boolean =>
    part !== undefined && (!isMapping(part) || REPLACING_DIRECTIVES.some((directive) => directive in part));
  if ([patch, metadata, labels].some(isReplaced)) return true;
  const changed = (key: string): boolean =>
    isMapping(labels) && labels[key] !== undefined && labels[key] !== seen.metadata.labels?.[key];
  return changed(LABEL.tenant) || changed(LABEL.tenantNamespace);
}

function identityOf({ apiVersion, kind, metadata }: KubeObject): string {
  return `${apiVersion} ${kind} ${keyOf(metadata)} ${metadata.uid} ${metadata.resourceVersion}`;
}

function describe({ kind, metadata }: KubeObject): string {
  return `${kind} ${keyOf(metadata)}`;
}
