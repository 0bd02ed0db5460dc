import {
  CONFIG_MAP,
  type Kind,
  type KubeObject,
  keyOf,
  POD,
  type Pod,
  parseKey,
  SECRET,
  sameKind,
  wasSeen,
} from "../../k8s/mod.ts";
import { ANNOTATION, CONFIG_USES, REFERENCE, type Reference } from "../../protocol/mod.ts";
import { withOwnPatch } from "../forwarding.ts";
import type { LinkConfig } from "../link.ts";
import {
  CONFIG_KINDS,
  type ConfigKind,
  hasReference,
  MOST_CONFIGS,
  type NamedConfig,
  namedConfigs,
  parseReferenceName,
  referenceName,
  whyTooMany,
} from "../references.ts";
import { Demands, nodesOf, type PodUses } from "./demands.ts";
import type { Index, IndexedCluster } from "./index.ts";

/** Whether a use is that of a pod without or with its own patch. */
type Variant = "unpatched" | "patched";

/** A Reference for each ConfigMap and Secret that a link's pods name. It has the version; the contents go by the relay. */
export class ReferenceIndex implements Index {
  readonly kind = REFERENCE;
  readonly sources = [POD, CONFIG_MAP, SECRET];
  readonly link: string;
  readonly #cluster: IndexedCluster;
  readonly #demands: Demands;

  constructor(link: string, cluster: IndexedCluster) {
    this.link = link;
    this.#cluster = cluster;
    this.#demands = new Demands(link, cluster, configUsesOf);
  }

  update(kind: Kind, key: string, object: KubeObject | undefined): string[] {
    if (sameKind(kind, POD)) return this.#demands.update(key, object as Pod | undefined);
    const { namespace, name } = parseKey(key);
    const reference = keyOf({ namespace, name: referenceName({ kind: kind.kind as ConfigKind, name }) });
    return this.#demands.get(reference) ? [reference] : [];
  }

  keys(): Iterable<string> {
    return this.#demands.keys();
  }

  get(key: string): Reference | undefined | "unknown" {
    if (!this.#demands.isDue(key)) return "unknown";
    const demand = this.#demands.get(key);
    if (!demand) return undefined;
    const metadata = parseKey(key);
    const { kind, name } = parseReferenceName(metadata.name);
    // A list that fails holds up only the pods that need it.
    const configs = this.#cluster.listed(CONFIG_KINDS[kind]);
    if (!configs) return "unknown";
    const usesOf = (variant: Variant) => CONFIG_USES.filter((use) => demand.uses.get(`${variant} ${use}`));
    return {
      ...REFERENCE,
      metadata,
      version: configs.get(keyOf({ ...metadata, name }))?.version,
      ...nodesOf(demand),
      uses: { unpatched: usesOf("unpatched"), patched: usesOf("patched") },
      partial: this.#cluster.listed(POD) ? undefined : true,
    };
  }
}

function configUsesOf(pod: Pod, link: LinkConfig): PodUses {
  const uses: PodUses = new Map();
  const add = (variant: Variant, configs: NamedConfig[]): void => {
    // pod-forward refuses a pod that is past the limit. One that runs already keeps what it has.
    if (!wasSeen(pod) && whyTooMany(configs)) return;
    for (const config of configs.slice(0, MOST_CONFIGS).filter(hasReference)) {
      const key = keyOf({ namespace: pod.metadata.namespace, name: referenceName(config) });
      uses.set(key, [...(uses.get(key) ?? []), ...config.uses.map((use) => `${variant} ${use}`)]);
    }
  };
  const unpatched = namedConfigs(pod.spec);
  add("unpatched", unpatched);
  add("patched", namedWhenPatched(pod, link) ?? unpatched);
  return uses;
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
