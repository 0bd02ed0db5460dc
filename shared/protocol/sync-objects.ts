import type { KubeObject } from "../k8s/mod.ts";
import { virtualKind } from "./virtual-objects.ts";

/** From a sync on a host: why one of the tenant's objects is not carried as it asks. */
export interface SyncVerdict extends KubeObject {
  about: { apiVersion: string; kind: string; namespace?: string; name: string; uid?: string };
  reason: string;
  message: string;
}
export const SYNC_VERDICT = virtualKind<SyncVerdict>("SyncVerdict");

/** The reason of each Event that podferry gives a synced object. A `Refusal` from `translate` brings its own. */
export const SYNC_REASON = {
  kindNotServed: "KindNotServed",
  otherScope: "ScopeDiffers",
  nameInUse: "NameInUse",
  notTranslated: "NotTranslated",
  refused: "CopyRefused",
  notReturned: "NotReturned",
} as const;
