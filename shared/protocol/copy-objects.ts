// What a link's pods need of the tenant, and how far the host is with the copies.
import { ApiError, type Kind, type KubeObject, type ObjectName, SERVICE, sameKind } from "../k8s/mod.ts";
import { digest } from "./digest.ts";
import { boundedMessage } from "./verdicts.ts";
import { virtualKind } from "./virtual-objects.ts";

/** How many nodes a need lists. With no bound, it would change with each pod of a wide rollout. */
export const MOST_LISTED_NODES = 4;

export interface PodDemand extends KubeObject {
  /**
   * The first host nodes that its pods have asked for, of which the host must lend one. A list of `MOST_LISTED_NODES`
   * may leave some out, and a tenant of the first release sends none.
   */
  nodes?: string[];
  /** One of its pods runs on a cordoned mirror, whose node may have been lent when the pod started and be no longer. */
  runsOnCordoned?: true;
}

/** From a tenant's bridge: a link's unfinished pods name this ConfigMap or Secret. It is named by `referenceName`. */
export interface Reference extends PodDemand {
  /** Unset while the tenant has no such object. */
  version?: string;
  /** How the pods use it, without and with their own patches. A tenant of the first release does not say. */
  uses?: Record<"unpatched" | "patched", ConfigUse[]>;
  /** The bridge has not listed all pods yet, so there may be more uses. */
  partial?: true;
}
export const REFERENCE = virtualKind<Reference>("Reference");

/** From a tenant's bridge: the namespace of this name is one that the link covers, or has unfinished pods in. */
export interface ObjectSet extends PodDemand {
  /** Changes with any of the namespace's objects of the kind. It is unset while the namespace has none, or is idle. */
  version?: string;
  /**
   * Set while the link has no pod there, so that copies are kept but none is made. The version is in here because a
   * host of the first release copies the Services of every set that has one of its own.
   */
  idle?: { version?: string };
  /** Its last few changes, oldest first, each with the version that it ended. Earlier releases send none. */
  changes?: { name: string; after?: string }[];
}

/** How many changes a set lists, and how many names its receipt. Past that, a host looks at the whole namespace. */
export const MOST_LISTED_CHANGES = 16;

/** The kind of the sets of a kind's objects, such as `ServiceSet`. */
export function setKindOf(kind: Kind): Kind<ObjectSet> {
  return virtualKind(sameKind(kind, SERVICE) ? "ServiceSet" : `${kind.kind}Set${digest(kind.apiVersion, 6)}`);
}
export const SERVICE_SET = setKindOf(SERVICE);

/** From config-copy and service-copy: how far they are with the Reference or ServiceSet of the same name. */
export interface CopyReceipt extends KubeObject {
  version?: string;
  /** The copy is at least as new as the original was at this time. */
  asOf?: string;
  /** The uses of a ConfigMap or Secret that are provided for. */
  uses?: ConfigUse[];
  /** The original is gone, and no new pod may be given what its copy still holds. */
  hasLastContents?: true;
  refusal?: { reason: string; message: string };
  /** Why a later version is not copied yet, where that may pass. */
  failure?: string;
  /** For a set: what spares the next call a look at the whole namespace. */
  progress?: SetProgress;
}

export interface SetProgress {
  /** The set's version, up to which every change has been dealt with. */
  version?: string;
  /** A digest of the settings by which that was done. */
  basis: string;
  /** The copies that have failed, or that the host's watch has not seen yet. */
  pending: string[];
}
export const COPY_RECEIPT = virtualKind<CopyReceipt>("CopyReceipt");

/** The kind of the receipts for a kind's sets. */
export function receiptKindOf(kind: Kind): Kind<CopyReceipt> {
  return sameKind(kind, SERVICE) ? COPY_RECEIPT : virtualKind(`${kind.kind}Receipt${digest(kind.apiVersion, 6)}`);
}

/** The receipt for a version whose original was read after `began`. It keeps its time, since each change wakes its function. */
export function receiptFor(
  metadata: ObjectName,
  version: string | undefined,
  began: Date,
  before: CopyReceipt | undefined,
): CopyReceipt {
  const asOf = (before?.version === version && before?.asOf) || began.toISOString();
  return { ...COPY_RECEIPT, metadata, version, asOf };
}

/** The receipt after an error that may pass, if it is worth telling. It releases no pod that the one before did not. */
export function failedReceipt(
  metadata: ObjectName,
  error: unknown,
  before: CopyReceipt | undefined,
): CopyReceipt | undefined {
  // The first message stays. One that differs each time would wake the function again at once, with no back-off.
  if (!(error instanceof ApiError) || error.status === 409 || before?.failure) return undefined;
  return { ...(before ?? { ...COPY_RECEIPT, metadata, version: "" }), failure: boundedMessage(error.message) };
}

/**
 * What a pod needs of a name on the host while the tenant has no such object.
 * - `required`: a container takes all of the contents, and would go on with none, so a copy must not be emptied.
 * - `keyed`: a container takes one key, so an empty copy stops it just as a missing one does.
 * - `reserved`: the pod starts without it, so an empty copy must keep the name from the host's own objects.
 * - `aliased`: the pod starts without it, but a later container must wait for it. An empty copy would satisfy that
 *   container's `envFrom`, so it reads a second copy, under a name that nothing else on the host makes.
 */
export type ConfigUse = "required" | "keyed" | "reserved" | "aliased";

export const CONFIG_USES: ConfigUse[] = ["required", "keyed", "reserved", "aliased"];
