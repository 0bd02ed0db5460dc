import { hasStatus, type KubeObject, UnknownKindError } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import { type DiscoveryOptions, deletableKinds, type ServedKind } from "./deletable-kinds.ts";
import { mayList } from "./may-list.ts";

export interface Found {
  /** With their metadata only. */
  objects: KubeObject[];
  /** How many kinds the credentials may not list. */
  forbidden: number;
}

/** The objects that have these labels, of whichever kinds are sought and may be listed. */
export async function findLabelled(
  cluster: KubeClient,
  labelSelector: string,
  isSought: (served: ServedKind) => boolean,
  options: DiscoveryOptions,
): Promise<Found> {
  const { onFailure, signal } = options;
  const [kinds, isListable] = await Promise.all([deletableKinds(cluster, options), mayList(cluster, signal)]);
  const sought = kinds.filter(isSought);
  const listable = sought.filter(isListable);
  let forbidden = sought.length - listable.length;
  const list = async ({ kind }: ServedKind): Promise<KubeObject[]> => {
    try {
      return await cluster.list(kind, { labelSelector, metadataOnly: true, signal });
    } catch (error) {
      const isGone = error instanceof UnknownKindError || hasStatus(error, 404);
      if (hasStatus(error, 403)) forbidden++;
      else if (!isGone) onFailure(`${kind.kind} of ${kind.apiVersion}`, error);
      return [];
    }
  };
  const objects = (await Promise.all(listable.map(list))).flat();
  return { objects, forbidden };
}
