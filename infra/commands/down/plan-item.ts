import type { KubeObject } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";

/** Something that podferry has left in a cluster for a link, or that `down` leaves there on purpose. */
export interface PlanItem {
  cluster: KubeClient;
  object: KubeObject;
  /** What a person should know before it goes, or why it stays. */
  note?: string;
  stays?: boolean;
  /** For an object that stays: the merge patch that takes podferry's marks off it. */
  release?: object;
}

export interface PlanOptions {
  /** Whether data goes too. */
  volumes: boolean;
  warn(line: string): void;
}

export function needsWrite({ stays, release }: PlanItem): boolean {
  return !stays || release !== undefined;
}

export async function remove({ cluster, object, stays, release }: PlanItem): Promise<void> {
  const { uid, deletionTimestamp } = object.metadata;
  if (release) await cluster.patch(object, release, { discard: true });
  else if (!stays && !deletionTimestamp) await cluster.delete(object, { uid });
}
