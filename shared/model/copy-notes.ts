// What a link's pods need of the tenant, and how far the host is with the copies.
import { noteKind } from "./notes.ts";
import type { Kind, KubeObject } from "./objects.ts";

/** From a tenant's bridge: a link's unfinished pods name this ConfigMap or Secret. It is named by `referenceName`. */
export interface Reference extends KubeObject {
  /** Unset while the tenant has no such object. */
  version?: string;
}
export const REFERENCE = noteKind<Reference>("Reference");

/** From a tenant's bridge: a link has unfinished pods in the namespace of this name. */
export interface ServiceSet extends KubeObject {
  /** Changes with any of the namespace's Services, and is unset while it has none. */
  version?: string;
}
export const SERVICE_SET = noteKind<ServiceSet>("ServiceSet");

/** What a tenant's bridge derives from the pods that a link forwards. */
export const NEED_KINDS: Kind[] = [REFERENCE, SERVICE_SET];

/** From config-copy and service-copy: how far they are with the Reference or ServiceSet of the same name. */
export interface CopyReceipt extends KubeObject {
  version?: string;
  refusal?: { reason: string; message: string };
}
export const COPY_RECEIPT = noteKind<CopyReceipt>("CopyReceipt");
