import type { Store } from "../../bridge/store.ts";
import {
  addResources,
  isFinished,
  type Pod,
  podRequests,
  type Resources,
  sameJson,
  subtractResources,
} from "../../k8s/mod.ts";
import { NODE_USAGE, type NodeUsage } from "../../protocol/mod.ts";
import { ownerOf } from "../names.ts";

interface Claim {
  node: string;
  tenant: string;
  requests: Resources;
}

const MS_PER_MIRROR_WRITE = 50;
const ROUND_MS = { shortest: 1000, longest: 60_000 } as const;

/** Sums what the unfinished pods on each node request. Other people's pods reach the bus only as these sums. */
export class Usage {
  readonly store: Store<NodeUsage>;
  #tenants: string[] = [];
  readonly #claims = new Map<string, Claim>();
  readonly #sums = new Map<string, Map<string, Resources>>();
  /** The nodes whose sums are yet to be published. */
  readonly #changed = new Set<string>();
  #isPublishing = false;

  constructor(store: Store<NodeUsage>) {
    this.store = store;
  }

  get hasTenants(): boolean {
    return this.#tenants.length > 0;
  }

  /** Names the tenants that the host lends to. */
  lendTo(tenants: string[]): void {
    this.#tenants = tenants;
    if (this.store.isComplete) this.#publishAll();
  }

  track(key: string, pod: Pod | undefined): void {
    const [before, claim] = [this.#claims.get(key), pod && claimOf(pod)];
    if (sameJson(before, claim)) return;
    if (claim) this.#claims.set(key, claim);
    else this.#claims.delete(key);
    if (before) this.#book(before, subtractResources);
    if (claim) this.#book(claim, addResources);
    if (!this.store.isComplete) return;
    // A tenant's own pods take nothing from its mirrors, so they are news only where there is another tenant.
    const news = [before, claim].filter((each) => this.#tenants.some((tenant) => each && tenant !== each.tenant));
    for (const node of new Set(news.map((each) => each?.node))) if (node) this.#publishSoon(node);
  }

  /** The pods' list is complete, so the sums are right from now on. */
  start(): void {
    if (this.store.isComplete) return;
    this.#publishAll();
    this.store.complete();
  }

  #publishAll(): void {
    for (const node of new Set([...this.#sums.keys(), ...this.store.items.keys()])) this.#publish(node);
  }

  #book({ node, tenant, requests }: Claim, combine: (sum: Resources, requests: Resources) => Resources): void {
    const sums = this.#sums.get(node) ?? new Map<string, Resources>();
    const sum = combine(sums.get(tenant) ?? {}, requests);
    if (sum.pods === "0") sums.delete(tenant);
    else sums.set(tenant, sum);
    if (sums.size > 0) this.#sums.set(node, sums);
    else this.#sums.delete(node);
  }

  #publishSoon(node: string): void {
    this.#changed.add(node);
    if (!this.#isPublishing) void this.#publishInRounds();
  }

  /** Each publication changes a mirror in every other tenant, so they are spread out, and each node has one a round. */
  async #publishInRounds(): Promise<void> {
    this.#isPublishing = true;
    while (this.#changed.size > 0) {
      const round = [...this.#changed];
      const writes = Math.max(1, this.#tenants.length - 1);
      const gapMs = Math.min(writes * MS_PER_MIRROR_WRITE, ROUND_MS.longest / round.length);
      for (const node of round) {
        this.#changed.delete(node);
        this.#publish(node);
        await rest(gapMs);
      }
      await rest(Math.max(0, ROUND_MS.shortest - gapMs * round.length));
    }
    this.#isPublishing = false;
  }

  #publish(name: string): void {
    const sums = this.#sums.get(name);
    if (sums) this.store.set({ ...NODE_USAGE, metadata: { name }, requests: Object.fromEntries(sums) });
    else this.store.remove(name);
  }
}

function claimOf(pod: Pod): Claim | undefined {
  if (!pod.spec.nodeName || isFinished(pod)) return undefined;
  return { node: pod.spec.nodeName, tenant: ownerOf(pod)?.tenant ?? "", requests: podRequests(pod) };
}

function rest(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds).unref());
}
