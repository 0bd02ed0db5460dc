import { isDnsSubdomain, isFinished, POD, type Pod, wasSeen } from "../../k8s/mod.ts";
import { MOST_LISTED_NODES, type PodDemand } from "../../protocol/mod.ts";
import { nodeClaimedBy } from "../lending.ts";
import type { LinkConfig } from "../link.ts";
import type { IndexedCluster } from "./index.ts";

/** What one pod needs: for each key, the ways in which it uses that. */
export type PodUses = Map<string, string[]>;

/** The pods that need one key, counted. */
export interface Demand {
  pods: number;
  /** Those that are yet to start. */
  waiting: number;
  onCordoned: number;
  uses: Map<string, number>;
  /** It only grows, so that pods which come and go do not change what is published. */
  nodes: Set<string>;
}

interface CountedPod {
  /** The host node that its mirror says it stands for, if a node can have that name. */
  node?: string;
  hasStarted: boolean;
  runsOnCordoned: boolean;
  uses: PodUses;
}

/** Counts, for each key, the unfinished pods that one link forwards and that need it. */
export class Demands {
  readonly #link: string;
  readonly #cluster: IndexedCluster;
  readonly #usesOf: (pod: Pod, link: LinkConfig) => PodUses;
  readonly #byPod = new Map<string, CountedPod>();
  readonly #byKey = new Map<string, Demand>();

  constructor(link: string, cluster: IndexedCluster, usesOf: (pod: Pod, link: LinkConfig) => PodUses) {
    this.#link = link;
    this.#cluster = cluster;
    this.#usesOf = usesOf;
  }

  /** Returns the keys whose demand has changed in a way that is published. */
  update(podKey: string, pod: Pod | undefined): string[] {
    const before = this.#byPod.get(podKey);
    const now = pod && this.#counted(pod);
    if (now) this.#byPod.set(podKey, now);
    else this.#byPod.delete(podKey);
    const changed: string[] = [];
    for (const key of new Set([...(now?.uses.keys() ?? []), ...(before?.uses.keys() ?? [])])) {
      const summary = this.#summary(key);
      if (now) this.#count(key, now, 1);
      if (before) this.#count(key, before, -1);
      if (this.#summary(key) !== summary) changed.push(key);
    }
    return changed;
  }

  keys(): Iterable<string> {
    return this.#byKey.keys();
  }

  get(key: string): Demand | undefined {
    return this.#byKey.get(key);
  }

  /** What only running pods need waits for the list of all pods, so that a new leader does not publish it piecemeal. */
  isDue(key: string): boolean {
    return Boolean(this.#cluster.listed(POD) || this.get(key)?.waiting);
  }

  #counted(pod: Pod): CountedPod | undefined {
    const forwarding = isFinished(pod) ? undefined : this.#cluster.forwardingOf(pod);
    if (forwarding?.link.name !== this.#link || forwarding.whyNot) return undefined;
    const { link, mirror } = forwarding;
    const node = nodeClaimedBy(mirror);
    const hasStarted = wasSeen(pod);
    return {
      node: isDnsSubdomain(node) ? node : undefined,
      hasStarted,
      runsOnCordoned: hasStarted && Boolean(mirror.spec?.unschedulable),
      uses: this.#usesOf(pod, link),
    };
  }

  #count(key: string, { node, hasStarted, runsOnCordoned, uses }: CountedPod, step: 1 | -1): void {
    const own = uses.get(key);
    if (!own) return;
    const demand = this.#byKey.get(key) ?? { pods: 0, waiting: 0, onCordoned: 0, uses: new Map(), nodes: new Set() };
    demand.pods += step;
    if (!hasStarted) demand.waiting += step;
    if (runsOnCordoned) demand.onCordoned += step;
    for (const use of own) demand.uses.set(use, (demand.uses.get(use) ?? 0) + step);
    if (node && demand.nodes.size < MOST_LISTED_NODES) demand.nodes.add(node);
    if (demand.pods > 0) this.#byKey.set(key, demand);
    else this.#byKey.delete(key);
  }

  #summary(key: string): string | undefined {
    const demand = this.get(key);
    if (!demand) return undefined;
    const uses = [...demand.uses].filter(([, count]) => count > 0).map(([use]) => use);
    return [this.isDue(key), demand.nodes.size, demand.onCordoned > 0, ...uses].join();
  }
}

export function nodesOf({ nodes, onCordoned }: Demand): Pick<PodDemand, "nodes" | "runsOnCordoned"> {
  return { nodes: [...nodes].sort(), runsOnCordoned: onCordoned > 0 || undefined };
}
