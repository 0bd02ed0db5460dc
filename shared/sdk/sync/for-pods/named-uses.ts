import type { Pod } from "../../../k8s/mod.ts";
import {
  isCopyForPods,
  type LinkConfig,
  namedConfigs,
  nameOnHost,
  usesInEffect,
  withOwnPatch,
} from "../../../policy/mod.ts";
import { CONFIG_USES, type ConfigUse, type CopyReceipt, type Reference } from "../../../protocol/mod.ts";
import type { LinkContext } from "../../contract.ts";
import { isForLentNode, podsOnLentNodes } from "./lent-demand.ts";
import { findOnHost, type Original } from "./named-copies.ts";

/**
 * How the pods use the object under the host's settings, which may be not at all. It is unset unless the host sees
 * that one of them is on a lent node, or runs on from when it was.
 */
export async function acceptedUses(
  original: Original,
  reference: Reference,
  receipt: CopyReceipt | undefined,
  context: LinkContext,
): Promise<ConfigUse[] | undefined> {
  const { link } = context;
  const pods = { namespace: original.namespace, where: (pod: Pod) => usesBy(pod, original, link).length > 0 };
  const wasAccepted = async (): Promise<boolean> =>
    receipt !== undefined || isCopyForPods(await findOnHost(original, nameOnHost(original), context));

  const announced = usesInEffect(reference, link);
  if (announced) {
    const isAccepted = announced.length === 0 || (await isForLentNode(reference, pods, context));
    return isAccepted ? CONFIG_USES.filter((use) => announced.includes(use)) : undefined;
  }
  // A tenant of the first release tells no uses. Finding them takes every pod, so it is not done for a mere change.
  if (receipt && reference.version) return receipt.uses ?? ["required"];
  const found = (await podsOnLentNodes(pods, context)).flatMap((pod) => usesBy(pod, original, link));
  if (found.length > 0) return CONFIG_USES.filter((use) => found.includes(use));
  return (await wasAccepted()) ? ["required"] : undefined;
}

function usesBy(pod: Pod, { kind, name }: Original, link: LinkConfig): ConfigUse[] {
  const configs = namedConfigs(patchedIfValid(pod, link).spec);
  return configs.find((config) => config.kind === kind && config.name === name)?.uses ?? [];
}

/** A pod with an invalid patch counts as unpatched. pod-forward tells its owner of the error. */
function patchedIfValid(pod: Pod, link: LinkConfig): Pod {
  try {
    return withOwnPatch(pod, link);
  } catch {
    return pod;
  }
}
