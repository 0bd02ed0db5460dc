import type { KubeClient } from "../../shared/kube/mod.ts";
import type { KubeObject } from "../../shared/model/mod.ts";

/** Something that podferry has left in a cluster for a link. */
export interface Remnant {
  cluster: KubeClient;
  object: KubeObject;
  /** What a person should know before it goes. */
  note?: string;
  /** Set for an object that stays: the merge patch that takes podferry's marks off it. */
  release?: object;
}

export async function remove({ cluster, object, release }: Remnant): Promise<void> {
  const { uid, deletionTimestamp } = object.metadata;
  if (release) await cluster.patch(object, release, { discard: true });
  else if (!deletionTimestamp) await cluster.delete(object, { uid });
}
