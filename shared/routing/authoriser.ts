import type { State } from "../bus/mod.ts";
import {
  isAmong,
  isFinished,
  isKind,
  type Kind,
  type KubeObject,
  NAMESPACE,
  NODE,
  type ObjectName,
  POD,
  type Pod,
  SERVICE,
  type Service,
  sameKind,
} from "../k8s/mod.ts";
import {
  CONFIG_KINDS,
  coversNamespace,
  hasReference,
  hasRun,
  isMirrorOf,
  type Link,
  lends,
  referenceName,
  usesInEffect,
  whyNotForwarded,
} from "../policy/mod.ts";
import { isDeletion, LABEL, REFERENCE, SERVICE_SET, type Side, subjectOf, trim } from "../protocol/mod.ts";
import type { Trigger } from "../sdk/mod.ts";

/**
 * Decides what one side tells the other, as Kubernetes' node authoriser does for a kubelet. It goes by this side's
 * own lane, which the other side cannot write, so that it costs the API server nothing.
 */
export class Authoriser {
  readonly #link: Link;
  readonly #side: Side;
  readonly #own: State;
  readonly #subscribed: Trigger[];

  /** `subscribed` has the triggers by which the other side's functions get this side's events anyway. */
  constructor(link: Link, side: Side, own: State, subscribed: Trigger[]) {
    this.#link = link;
    this.#side = side;
    this.#own = own;
    this.#subscribed = subscribed;
  }

  /** How the objects of a read may be told. It throws where the other side may not even ask. */
  async permit(
    kind: Kind,
    where: Partial<ObjectName>,
  ): Promise<(object: KubeObject) => Promise<KubeObject | undefined>> {
    if (isAmong([POD, NODE, NAMESPACE], kind)) {
      // A confirming read must learn that an object exists, even one that is not the link's.
      return async (object) =>
        (await this.#isLinks(object)) ? trim(object, false) : where.name ? identityOf(object) : undefined;
    }
    const need = this.#side === "tenant" ? await this.#needFor(kind, where) : undefined;
    if (need === "needed") return async (object) => (isKind(SERVICE, object) ? copiedPartOf(object) : object);
    const refusal = `${this.#link[this.#side]} does not give this link that ${kind.kind}`;
    const triggers = this.#subscribed.filter((trigger) => sameKind(trigger, kind));
    // A host of the first release asks for every Reference, and would repeat a refused question for ever.
    if (triggers.length === 0 && need === "not in effect") return async () => undefined;
    if (triggers.length === 0) throw new Error(`${refusal}: no forwarded pod needs it`);
    // An answer that there is none would have the other side delete its copy.
    if (!(await this.#covers(where.namespace))) throw new Error(`${refusal}: it is outside pods.namespaces`);
    const metadataOnly = triggers.every((trigger) => trigger.metadataOnly);
    const linkOnly = this.#side === "host" && triggers.every((trigger) => trigger.linkOnly);
    return async (object) => {
      const { namespace } = object.metadata;
      const isGiven = namespace ? await this.#covers(namespace) : !linkOnly || (await this.#isLinks(object));
      return isGiven ? trim(object, metadataOnly) : undefined;
    };
  }

  /** The tenant pod, if it is unfinished and this link forwards it. The link's lane has no other. */
  async forwardedPod(name: ObjectName, uid: string): Promise<Pod> {
    const pod = await this.#stored(POD, name);
    if (pod?.metadata.uid === uid && !isFinished(pod)) return pod;
    throw new Error(`${this.#link.tenant} has no such unfinished pod that this link forwards`);
  }

  async #isLinks(object: KubeObject): Promise<boolean> {
    const link = this.#link;
    if (this.#side === "host") {
      return isKind(NODE, object) ? lends(link, object) === true : labelled(object, LABEL.tenant) === link.tenant;
    }
    if (isKind(POD, object)) {
      if ((await this.#stored(POD, object.metadata))?.metadata.uid === object.metadata.uid) return true;
      return this.#isForwarded(object);
    }
    return isKind(NAMESPACE, object) ? coversNamespace(link, object) : isMirrorOf(link, object);
  }

  /** For a pod that the lane does not have, which may be only a moment behind. */
  async #isForwarded(pod: Pod): Promise<boolean> {
    const { namespace: name = "" } = pod.metadata;
    const mirror = pod.spec.nodeName ? await this.#stored(NODE, { name: pod.spec.nodeName }) : undefined;
    if (!mirror || !(hasRun(pod) || (await this.#covers(name)))) return false;
    const namespace = this.#link.pods.namespaces && (await this.#stored(NAMESPACE, { name }));
    return !whyNotForwarded(pod, { mirror, namespaceLabels: namespace?.metadata.labels }, this.#link);
  }

  /** A host's reads never leave the tenant's own host namespaces. */
  async #covers(name: string | undefined): Promise<boolean> {
    if (!name || this.#side === "host" || !this.#link.pods.namespaces) return true;
    return coversNamespace(this.#link, await this.#stored(NAMESPACE, { name }));
  }

  /** A name is not in effect if pods have it only with their own patches and the host allows none, or the reverse. */
  async #needFor(
    kind: Kind,
    { namespace, name }: Partial<ObjectName>,
  ): Promise<"needed" | "not in effect" | undefined> {
    if (!namespace) return undefined;
    if (sameKind(kind, SERVICE)) return (await this.#stored(SERVICE_SET, { name: namespace })) && "needed";
    const config = (["ConfigMap", "Secret"] as const).find((each) => sameKind(CONFIG_KINDS[each], kind));
    if (!config || !name || !hasReference({ kind: config, name })) return undefined;
    const reference = await this.#stored(REFERENCE, { namespace, name: referenceName({ kind: config, name }) });
    return reference && (usesInEffect(reference, this.#link)?.length === 0 ? "not in effect" : "needed");
  }

  async #stored<T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<T | undefined> {
    const event = (await this.#own.read(subjectOf(this.#own.lane, kind, name)))?.event;
    return event && !isDeletion(event) ? (event.data as KubeObject as T) : undefined;
  }
}

function labelled({ metadata }: KubeObject, label: string): string | undefined {
  return metadata.labels?.[label];
}

/** A pod may stop being forwarded just after its host pod was made, and that one must still end with it. */
function identityOf(object: KubeObject): KubeObject {
  const { apiVersion, kind, metadata } = object;
  const { namespace, name, uid, deletionTimestamp, deletionGracePeriodSeconds } = metadata;
  const ending = isKind(POD, object) && isFinished(object) && { status: { phase: object.status?.phase } };
  return {
    apiVersion,
    kind,
    metadata: { namespace, name, uid, deletionTimestamp, deletionGracePeriodSeconds },
    ...ending,
  };
}

/** A namespace may have copies and no pod, so its Services are given to a host for which no pod vouches. */
function copiedPartOf(service: Service): Service {
  return { ...identityOf(service), spec: service.spec };
}
