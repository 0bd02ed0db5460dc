import { isAmong, trim } from "../../bridge/mod.ts";
import { type State, slotOf } from "../../bus/mod.ts";
import {
  CONFIG_KINDS,
  isDeletion,
  isFinished,
  isKind,
  isMirrorOf,
  type Kind,
  type KubeObject,
  LABEL,
  type Link,
  lends,
  NAMESPACE,
  NODE,
  type ObjectName,
  POD,
  type Pod,
  REFERENCE,
  referenceName,
  SERVICE,
  SERVICE_SET,
  type Side,
  sameKind,
  whyNotForwarded,
} from "../../model/mod.ts";

/**
 * Decides what one side tells the other, as Kubernetes' node authoriser does for a kubelet. It goes by this side's
 * own lane, which the other side cannot write, so that it costs the API server nothing.
 */
export class Authoriser {
  readonly #link: Link;
  readonly #side: Side;
  readonly #own: State;
  readonly #subscribed: Kind[];

  /** `subscribed` has the kinds whose events the other side's functions get anyway. */
  constructor(link: Link, side: Side, own: State, subscribed: Kind[]) {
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
    if (this.#side === "tenant" && (await this.#isNeeded(kind, where))) return async (object) => object;
    if (isAmong(this.#subscribed, kind)) return async (object) => trim(object, false);
    throw new Error(`${this.#link[this.#side]} does not give this link that ${kind.kind}: no forwarded pod needs it`);
  }

  /** The tenant pod, if it is unfinished and this link forwards it. */
  async forwardedPod(name: ObjectName, uid: string): Promise<Pod> {
    const pod = await this.#stored(POD, name);
    const [mirror, namespace] = await Promise.all([
      pod?.spec.nodeName ? this.#stored(NODE, { name: pod.spec.nodeName }) : undefined,
      this.#link.pods.namespaces && this.#stored(NAMESPACE, { name: name.namespace ?? "" }),
    ]);
    const namespaceLabels = namespace?.metadata.labels;
    const forwarded = pod && mirror && !whyNotForwarded(pod, { mirror, namespaceLabels }, this.#link);
    if (forwarded && pod.metadata.uid === uid && !isFinished(pod)) return pod;
    throw new Error(`${this.#link.tenant} has no such unfinished pod that this link forwards`);
  }

  async #isLinks(object: KubeObject): Promise<boolean> {
    const link = this.#link;
    if (this.#side === "host") {
      return isKind(NODE, object) ? lends(link, object) === true : labelled(object, LABEL.tenant) === link.tenant;
    }
    if (isKind(POD, object)) {
      if ((await this.#stored(POD, object.metadata))?.metadata.uid === object.metadata.uid) return true;
      return Boolean(object.spec.nodeName && (await this.#stored(NODE, { name: object.spec.nodeName })));
    }
    return sameKind(NAMESPACE, object) || isMirrorOf(link, object);
  }

  async #isNeeded(kind: Kind, { namespace, name }: Partial<ObjectName>): Promise<boolean> {
    if (!namespace) return false;
    if (sameKind(kind, SERVICE)) return (await this.#stored(SERVICE_SET, { name: namespace })) !== undefined;
    const config = (["ConfigMap", "Secret"] as const).find((each) => sameKind(CONFIG_KINDS[each], kind));
    if (!config || !name) return false;
    return (await this.#stored(REFERENCE, { namespace, name: referenceName({ kind: config, name }) })) !== undefined;
  }

  async #stored<T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<T | undefined> {
    const event = (await this.#own.read(slotOf(this.#own.lane, kind, name)))?.event;
    return event && !isDeletion(event) ? (event.data as KubeObject as T) : undefined;
  }
}

function labelled({ metadata }: KubeObject, label: string): string | undefined {
  return metadata.labels?.[label];
}

function identityOf({ apiVersion, kind, metadata: { namespace, name, uid } }: KubeObject): KubeObject {
  return { apiVersion, kind, metadata: { namespace, name, uid } };
}
