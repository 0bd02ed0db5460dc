import { isMapping, type Labels, type ObjectName, pickEntries, SECRET, sameKind } from "../../k8s/mod.ts";
import { isCertificateName, type Link, matchesAnyPattern } from "../../policy/mod.ts";
import { ANNOTATION, OUR_PREFIX, REASON, Refusal, SYNC_REASON } from "../../protocol/mod.ts";
import type { Sync, SyncedObject, Translated } from "./sync.ts";

/** It holds all of the source, also what `translate` leaves out. */
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** All of an object but its identity, its metadata and its status. */
export function fieldsOf({ apiVersion, kind, metadata, status, ...fields }: SyncedObject): Record<string, unknown> {
  return fields;
}

/** The copy that a source is to have under this name, without the labels that make it a copy. */
export function wantedCopy(sync: Sync, source: SyncedObject, name: ObjectName, link: Link): SyncedObject | undefined {
  const tooLarge = source.metadata.annotations?.[ANNOTATION.tooLarge];
  if (tooLarge) throw new Refusal(REASON.tooLarge, `it is too large to be copied: ${tooLarge}`);
  // An Ingress on the host may name it, and its controller would then serve a certificate that nobody has checked.
  if (sync.from === "tenant" && sameKind(SECRET, source) && isCertificateName(name.name)) {
    const message = `${link.host} keeps the name ${name.name} for an Ingress's certificate: rename the Secret`;
    throw new Refusal(SYNC_REASON.nameInUse, message);
  }
  const translated = sync.translate ? sync.translate(source, { link }) : { ...source };
  if (!translated) return undefined;
  if (!isMapping(translated) || translated instanceof Promise)
    throw new Error("translate must return an object, and cannot be async");

  const { labels = source.metadata.labels, annotations = source.metadata.annotations } =
    (translated as Translated<SyncedObject>).metadata ?? {};
  const dropMarks = sync.from === "tenant" ? link.pods.dropMarks : undefined;
  const isCarried = (key: string): boolean =>
    !key.startsWith(OUR_PREFIX) && key !== LAST_APPLIED && !matchesAnyPattern(dropMarks, key);
  const wanted = {
    apiVersion: source.apiVersion,
    kind: source.kind,
    metadata: { ...name, labels: pickEntries(labels, isCarried), annotations: pickEntries(annotations, isCarried) },
    ...fieldsOf(translated as SyncedObject),
    status: sync.from === "host" ? translated.status : undefined,
  };
  // Through JSON, so that what `translate` leaves undefined is missing, as it is in what an API server returns.
  return JSON.parse(JSON.stringify(withoutTokenType(wanted)));
}

/** The other cluster would fill a Secret of this type with a token of its own. */
function withoutTokenType(copy: SyncedObject): SyncedObject {
  return sameKind(SECRET, copy) && copy.type === "kubernetes.io/service-account-token"
    ? { ...copy, type: "Opaque" }
    : copy;
}

export function withMarks(copy: SyncedObject, labels: Labels, annotations?: Labels): SyncedObject {
  const { metadata } = copy;
  return {
    ...copy,
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, ...labels },
      annotations: { ...metadata.annotations, ...annotations },
    },
  };
}
