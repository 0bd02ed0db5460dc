import { type Kind, sameKind } from "../../../shared/k8s/mod.ts";
import type { Heartbeat } from "../../../shared/protocol/operations.ts";

/** Whether a site runs a sync of this kind for the link. */
export function announces({ syncs = [] }: Heartbeat, kind: Kind): boolean {
  return syncs.some((sync) => sameKind(sync.kind, kind));
}
