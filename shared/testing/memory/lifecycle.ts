// What an API server makes of an object when it is created, changed and deleted.
import {
  type AnyObject,
  isFinished,
  isKind,
  type KubeObject,
  NAMESPACE,
  POD,
  SECRET,
  sameJson,
  sameKind,
  timestamp,
} from "../../k8s/mod.ts";

const DEFAULT_GRACE_SECONDS = 30;

export function asCreated(object: KubeObject, uid: string, now: Date): AnyObject {
  const { deletionTimestamp, deletionGracePeriodSeconds, ...given } = object.metadata;
  const metadata = { ...given, uid, creationTimestamp: timestamp(now) };
  if (isKind(POD, object)) return { ...object, metadata, status: { phase: "Pending" } };
  if (!isKind(NAMESPACE, object)) return { ...(object as KubeObject), metadata };
  const labels = { ...metadata.labels, "kubernetes.io/metadata.name": metadata.name };
  return { ...object, metadata: { ...metadata, labels }, status: { phase: "Active" } };
}

/** A new object of a kind with a status subresource, through which alone it can get a status. */
export function asFirstGeneration({ status, ...object }: AnyObject): AnyObject {
  return { ...object, metadata: { ...object.metadata, generation: 1 } };
}

/** The generation rises with each change outside `metadata` and `status`, and when a deletion begins. */
export function withGeneration(current: KubeObject, next: KubeObject): KubeObject {
  const counted = (object: KubeObject): object => ({
    ...object,
    metadata: { isTerminating: object.metadata.deletionTimestamp !== undefined },
    status: null,
  });
  const { generation = 1 } = current.metadata;
  const isSame = sameJson(counted(current), counted(next));
  return { ...next, metadata: { ...next.metadata, generation: isSame ? generation : generation + 1 } };
}

/** A Secret's `stringData` is only a way to write its `data`. */
export function asStored(object: KubeObject): KubeObject {
  if (!isKind(SECRET, object) || !object.stringData) return object;
  const { stringData, ...secret } = object;
  const encoded = Object.entries(stringData).map(([key, text]) => [key, Buffer.from(text).toString("base64")]);
  return Object.assign(secret, { data: { ...secret.data, ...Object.fromEntries(encoded) } });
}

/** The object once its deletion is asked for. A later request can only shorten the grace period. */
export function asTerminating(object: AnyObject, askedSeconds: number | undefined, now: Date): AnyObject {
  const { deletionTimestamp, deletionGracePeriodSeconds: before = 0 } = object.metadata;
  const grace = deletionTimestamp ? Math.min(before, askedSeconds ?? before) : graceFor(object, askedSeconds);
  const began = deletionTimestamp ? Date.parse(deletionTimestamp) - before * 1000 : now.getTime();
  const ending = { deletionTimestamp: timestamp(new Date(began + grace * 1000)), deletionGracePeriodSeconds: grace };
  const status = sameKind(NAMESPACE, object) ? { phase: "Terminating" } : object.status;
  return { ...object, metadata: { ...object.metadata, ...ending }, status };
}

/** Whether neither a grace period nor a finalizer keeps a terminating object. */
export function isReleased({ metadata }: KubeObject): boolean {
  return metadata.deletionGracePeriodSeconds === 0 && !metadata.finalizers?.length;
}

/** Only a pod that a kubelet may be running gets any. */
function graceFor(object: KubeObject, askedSeconds: number | undefined): number {
  if (!isKind(POD, object) || !object.spec.nodeName || isFinished(object)) return 0;
  return askedSeconds ?? object.spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
}
