import {
  isAmong,
  isKind,
  type KubeObject,
  NAMESPACE,
  type Namespace,
  NODE,
  type Node,
  POD,
  type Pod,
  sameKind,
} from "../k8s/mod.ts";
import {
  coversNamespace,
  hasRun,
  inNamespace,
  isMirror,
  lends,
  type Owner,
  ownerOf,
  tenantOfClusterScoped,
  whyNotForwarded,
} from "../policy/mod.ts";
import { ANNOTATION, clusterLane, LABEL, type Lane, type Side } from "../protocol/mod.ts";
import { type BridgePlan, CORE_KINDS, type Interest, type LinkEnd } from "./watches.ts";

/** One lane that an object goes to, and the object as that lane has it. */
export interface Place {
  lane: Lane;
  object: KubeObject;
  shared?: true;
}

export interface Decision {
  end: LinkEnd;
  /** Unset where the link forwards the pod. */
  whyNot?: string;
}

/** Addresses a cluster's objects. It knows the mirrors and the namespaces, since addresses depend on them. */
export class Router {
  plan: BridgePlan;
  readonly mirrors = new Map<string, Node>();
  readonly namespaces = new Map<string, Namespace>();

  constructor(plan: BridgePlan) {
    this.plan = plan;
  }

  placesOf(object: KubeObject): Place[] {
    const places = this.#ends("tenant").length > 0 ? this.#asTenant(object) : [];
    if (this.#ends("host").length === 0) return places;
    const fresh = ({ lane }: Place): boolean => !places.some((place) => place.lane.id === lane.id);
    return [...places, ...this.#asHost(object).filter(fresh)];
  }

  /** What becomes of a tenant pod that is on a link's mirror. It is undecided while its namespace is not known. */
  decide(pod: Pod): Decision | undefined {
    const mirror = this.mirrors.get(pod.spec.nodeName ?? "");
    const end = mirror && this.#endOfMirror(mirror);
    if (!mirror || !end) return undefined;
    const namespace = this.namespaces.get(pod.metadata.namespace ?? "");
    if (end.link.pods.namespaces && !namespace && !hasRun(pod)) return undefined;
    return { end, whyNot: whyNotForwarded(pod, { mirror, namespaceLabels: namespace?.metadata.labels }, end.link) };
  }

  /** The end of the link that forwards a tenant pod. */
  endThatForwards(pod: Pod): LinkEnd | undefined {
    const decision = this.decide(pod);
    return decision?.whyNot ? undefined : decision?.end;
  }

  /** The IDs of the clusters that the link's mirrors or host namespaces were made for. */
  peerIds({ link, side }: LinkEnd): string[] {
    const made =
      side === "tenant"
        ? [...this.mirrors.values()].filter(({ metadata }) => metadata.labels?.[LABEL.host] === link.host)
        : [...this.namespaces.values()].filter(
            (each) => each.metadata.labels?.[LABEL.tenant] === link.tenant && !each.metadata.deletionTimestamp,
          );
    const ids = made.flatMap(({ metadata }) => metadata.annotations?.[ANNOTATION.peerId]?.slice(0, 64) ?? []);
    // Two that differ say all there is to say, and a heartbeat must stay small.
    return [...new Set(ids)].slice(0, 2);
  }

  #asTenant(object: KubeObject): Place[] {
    const own = clusterLane(this.plan.cluster);
    if (isKind(POD, object)) return [{ lane: this.endThatForwards(object)?.lane ?? own, object }];
    if (sameKind(NODE, object)) return [{ lane: this.#endOfMirror(object)?.lane ?? own, object }];
    const interests = this.#interests("tenant", object);
    const wholeCluster = sameKind(NAMESPACE, object) || interests.some(({ perLink }) => !perLink);
    const copies = interests.some(({ perLink }) => perLink) ? this.#endsThatCover(object) : [];
    return this.#spread(object, wholeCluster, copies);
  }

  /** A host hears nothing from outside its link's `pods.namespaces`. */
  #endsThatCover(object: KubeObject): LinkEnd[] {
    const ends = this.#ends("tenant");
    if (isKind(NAMESPACE, object)) return ends.filter(({ link }) => coversNamespace(link, object));
    const { namespace } = object.metadata;
    return namespace ? ends.filter(({ link }) => coversNamespace(link, this.namespaces.get(namespace))) : ends;
  }

  #asHost(object: KubeObject): Place[] {
    const owner = this.#ownerOf(object);
    if (owner) return this.#toTenant(owner.tenant, inNamespace(object, owner.namespace));
    const madeFor = tenantOfClusterScoped(object);
    if (madeFor) return this.#toTenant(madeFor, object);
    // Until its namespace is known, an object may be any tenant's.
    const { namespace } = object.metadata;
    if (sameKind(POD, object) || (namespace && !this.namespaces.has(namespace))) return [];
    const interests = this.#interests("host", object).filter(({ linkOnly }) => !linkOnly);
    if (!isKind(NODE, object)) {
      const copies = interests.some(({ perLink }) => perLink) ? this.#ends("host") : [];
      return this.#spread(
        object,
        interests.some(({ perLink }) => !perLink),
        copies,
      );
    }
    if (isMirror(object)) return [];
    const askedByTenants = interests.some(({ runsOn }) => runsOn === "tenant");
    const copies = askedByTenants ? this.#ends("host").filter(({ link }) => lends(link, object) === true) : [];
    return this.#spread(object, true, copies);
  }

  #toTenant(tenant: string, object: KubeObject): Place[] {
    const end = this.#ends("host").find(({ link }) => link.tenant === tenant);
    const wanted = isAmong(CORE_KINDS, object) || this.#interests("host", object).length > 0;
    return end && wanted ? [{ lane: end.lane, object }] : [];
  }

  #spread(object: KubeObject, wholeCluster: boolean, copies: LinkEnd[]): Place[] {
    const places = copies.map(({ lane }): Place => ({ lane, object, shared: true }));
    return wholeCluster ? [{ lane: clusterLane(this.plan.cluster), object }, ...places] : places;
  }

  /** What the host's controllers make in a tenant's host namespace is the tenant's too, but a pod never is. */
  #ownerOf(object: KubeObject): Owner | undefined {
    const labelled = ownerOf(object);
    if (labelled || sameKind(POD, object)) return labelled;
    const namespace = this.namespaces.get(object.metadata.namespace ?? "");
    return namespace && ownerOf(namespace);
  }

  #endOfMirror({ metadata }: KubeObject): LinkEnd | undefined {
    const host = metadata.labels?.[LABEL.host];
    return this.plan.ends.find(({ side, link }) => side === "tenant" && link.host === host);
  }

  #ends(side: Side): LinkEnd[] {
    return this.plan.ends.filter((end) => end.side === side);
  }

  #interests(side: Side, object: KubeObject): Interest[] {
    return this.plan.interests.filter((interest) => interest.side === side && sameKind(interest, object));
  }
}
