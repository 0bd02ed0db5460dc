import { hasStatus, type LinkContext, type Pod, Refusal } from "podferry";
import { asRefusal, GENERATION_FIELD, isLasting, REASON } from "podferry/policy";
import { type Change, together } from "./changes.ts";
import { type Entries, recording } from "./record.ts";

/**
 * The most requests for one group of changes in one call. That is enough to find one refused change among 30,000 by
 * bisection.
 */
const MOST_ATTEMPTS = 32;

/** Makes changes to one host pod in few requests, and keeps its record. */
export class ChangeWriter {
  /** The changes that the host has refused, each by itself. */
  readonly refused = new Map<Change, Refusal>();
  readonly #context: LinkContext;
  readonly #generation: string | undefined;
  readonly #unmadeOfSpec: Set<Change>;
  #hostPod: Pod;
  #record: Entries;

  /** The tenant pod's `generation` is recorded with the last of all the `changes` that are to the spec. */
  constructor(hostPod: Pod, record: Entries, changes: Change[], generation: number | undefined, context: LinkContext) {
    this.#hostPod = hostPod;
    this.#record = record;
    this.#unmadeOfSpec = new Set(changes.filter(({ patch }) => patch.spec));
    this.#generation = generation?.toString();
    this.#context = context;
  }

  /**
   * Makes changes to one subresource in one request. If the host refuses it, the changes are bisected until each
   * refused one is alone.
   */
  async make(changes: Change[]): Promise<void> {
    const parts = changes.length > 0 ? [changes] : [];
    for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
      const part = parts.pop();
      if (!part) return;
      try {
        await this.#write(part);
      } catch (error) {
        const refusal = asRefusal(error, this.#context.link.host);
        if (!refusal || !isLasting(error) || hasStatus(error, 404)) throw error;
        const half = Math.floor(part.length / 2);
        if (half > 0) parts.push(part.slice(half), part.slice(0, half));
        else this.refused.set(part[0] as Change, refusal);
      }
    }
  }

  async #write(changes: Change[]): Promise<void> {
    const { link, target } = this.#context;
    const { patch, subresource, record: entries = {} } = together(changes);
    const ofSpec = changes.filter((change) => this.#unmadeOfSpec.has(change));
    if (this.#generation && ofSpec.length > 0 && ofSpec.length === this.#unmadeOfSpec.size) {
      entries[GENERATION_FIELD] = this.#generation;
    }
    // A subresource takes no annotation, so its change is recorded afterwards.
    if (subresource) {
      this.#hostPod = await target.patch(this.#hostPod, patch, { type: "strategic", subresource }).catch((error) => {
        throw subresource === "resize" && isUnserved(error) ? cannotResize(link.host) : error;
      });
    }
    if (!subresource || Object.keys(entries).length > 0) {
      const record = { ...this.#record, ...entries };
      const recorded = recording(record, subresource ? {} : patch);
      this.#hostPod = await target.patch(this.#hostPod, recorded, { type: "strategic" });
      this.#record = record;
    }
    for (const change of ofSpec) this.#unmadeOfSpec.delete(change);
  }
}

/** Whether the host lacks the subresource. A 404 for a pod that is gone has another message, which names the pod. */
function isUnserved(error: unknown): boolean {
  return hasStatus(error, 404) && error.message.includes("could not find the requested resource");
}

function cannotResize(host: string): Refusal {
  return new Refusal(REASON.changeRefused, `${host} cannot resize a running pod: that takes Kubernetes 1.33 or later`);
}
