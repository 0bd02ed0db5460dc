import { isDnsSubdomain, keyOf, type Node, type Pod, wasSeen } from "../../k8s/mod.ts";
import { ANNOTATION, type ConfigUse } from "../../protocol/mod.ts";
import { withOwnPatch } from "../forwarding.ts";
import { nodeClaimedBy } from "../lending.ts";
import type { LinkConfig } from "../link.ts";
import {
  hasReference,
  MOST_CONFIGS,
  type NamedConfig,
  namedConfigs,
  referenceName,
  whyTooMany,
} from "../references.ts";

export interface ForwardedPod {
  pod: Pod;
  mirror: Node;
}

export type Variant = "unpatched" | "patched";

/** A use of a ConfigMap or Secret, by a pod without or with its own patch. */
export type VariantUse = `${Variant} ${ConfigUse}`;

/** What one pod needs of the tenant. */
export interface PodNeeds {
  /** The host node that its mirror says it stands for, if a node can have that name. */
  node?: string;
  hasStarted: boolean;
  runsOnCordoned: boolean;
  /** Each need is a Reference's key, or a namespace. */
  uses: Map<string, VariantUse[]>;
}

export function needsOf({ pod, mirror }: ForwardedPod, link: LinkConfig): PodNeeds {
  const { namespace = "" } = pod.metadata;
  const hasStarted = wasSeen(pod);
  const uses = new Map<string, VariantUse[]>([[namespace, []]]);
  const add = (variant: Variant, configs: NamedConfig[]): void => {
    // pod-forward refuses a pod that is past the limit. One that runs already keeps what it has.
    if (!hasStarted && whyTooMany(configs)) return;
    for (const config of configs.slice(0, MOST_CONFIGS).filter(hasReference)) {
      const need = keyOf({ namespace, name: referenceName(config) });
      uses.set(need, [...(uses.get(need) ?? []), ...config.uses.map((use): VariantUse => `${variant} ${use}`)]);
    }
  };
  const unpatched = namedConfigs(pod.spec);
  add("unpatched", unpatched);
  add("patched", namedWhenPatched(pod, link) ?? unpatched);
  const node = nodeClaimedBy(mirror);
  const runsOnCordoned = hasStarted && Boolean(mirror.spec?.unschedulable);
  return { node: isDnsSubdomain(node) ? node : undefined, hasStarted, runsOnCordoned, uses };
}

/** pod-forward reports a bad patch. A pod that runs already must keep what its spec names. */
function namedWhenPatched(pod: Pod, link: LinkConfig): NamedConfig[] | undefined {
  if (pod.metadata.annotations?.[ANNOTATION.patch] === undefined) return undefined;
  try {
    return namedConfigs(withOwnPatch(pod, { ...link, pods: { ...link.pods, patchAnnotation: true } }).spec);
  } catch {
    return undefined;
  }
}
