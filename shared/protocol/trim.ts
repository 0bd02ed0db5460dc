import { isKind, type KubeObject, NODE, POD, pickEntries, SECRET, sameKind } from "../k8s/mod.ts";
import { ANNOTATION, OUR_PREFIX } from "./marks.ts";

/** Room for an event's attributes and for the headers that NATS adds. */
const ENVELOPE_BYTES = 4096;
const FIELD_BYTES = 32 * 1024;

/** An object without what must never reach the bus, and without bulk that no function reads. */
export function trim(object: KubeObject, metadataOnly: boolean): KubeObject {
  const { apiVersion, kind, ...fields } = object;
  // `kubectl apply` leaves the contents in an annotation.
  if (metadataOnly || sameKind(SECRET, object)) {
    const sourceName = object.metadata.annotations?.[ANNOTATION.sourceName];
    const annotations = sourceName === undefined ? undefined : { [ANNOTATION.sourceName]: sourceName };
    return { apiVersion, kind, metadata: { ...object.metadata, annotations } };
  }
  // A listed and a watched object come with their fields in different orders, and must not look different for that.
  const ordered = { apiVersion, kind, ...fields };
  if (isKind(NODE, ordered) && ordered.status) ordered.status = { ...ordered.status, images: undefined };
  return ordered;
}

/** Why an object's JSON does not fit in one NATS message, if it does not. */
export function whyTooLarge(json: string, maxPayload: number): string | undefined {
  const limit = maxPayload - ENVELOPE_BYTES;
  if (json.length * 3 <= limit || Buffer.byteLength(json) <= limit) return undefined;
  return `it takes ${Buffer.byteLength(json)} bytes, and NATS carries ${limit}: raise its max_payload`;
}

/** What stands for an object that the bus cannot carry. A pod keeps enough to be tracked, stopped, given tokens and told why. */
export function stubOf(object: KubeObject, why: string): KubeObject {
  const { apiVersion, kind } = object;
  const ourLabels = pickEntries(object.metadata.labels, (key) => key.startsWith(OUR_PREFIX));
  const sourceName = pickEntries(object.metadata.annotations, (key) => key === ANNOTATION.sourceName);
  const annotations = { ...withoutBulk(sourceName), [ANNOTATION.tooLarge]: why };
  const metadata = { labels: ourLabels, ...withoutBulk(object.metadata), annotations };
  if (!isKind(POD, object)) return { apiVersion, kind, metadata };
  const { nodeName, restartPolicy, readinessGates, serviceAccountName, volumes, containers, initContainers } =
    object.spec;
  const named = ({ name }: { name: string }): { name: string } => ({ name });
  const outline = { containers: containers.map(named), initContainers: initContainers?.map(named) };
  const forTokens = withoutBulk({ serviceAccountName, volumes: volumes?.filter(({ projected }) => projected) });
  const pod = {
    spec: { nodeName, restartPolicy, readinessGates, ...forTokens, ...outline },
    status: withoutBulk(object.status ?? {}),
  };
  return { apiVersion, kind, metadata, ...pod };
}

/** Kubernetes bounds neither labels nor conditions. A stub that did not fit either would keep its list incomplete. */
function withoutBulk<T extends object>(fields: T): T {
  const small = Object.entries(fields).filter(([, value]) => (JSON.stringify(value) ?? "").length <= FIELD_BYTES);
  return Object.fromEntries(small) as T;
}
