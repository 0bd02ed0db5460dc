import { digest, MOST_LISTED_CHANGES, type ObjectSet } from "../../protocol/mod.ts";

/** One namespace's objects of a kind. A change costs the same, however many there are. */
export class Members {
  changes: ObjectSet["changes"];
  readonly #digests = new Map<string, bigint>();
  /** The exclusive or of all digests, which does not depend on their order. */
  #combined = 0n;

  /** Unset while there is no member. */
  get version(): string | undefined {
    return this.#digests.size > 0 ? this.#combined.toString(16) : undefined;
  }

  /**
   * Takes in a change, or a deletion with no version. Unless it `isListed`, it clears `changes`, which may have no gap.
   */
  update(name: string, resourceVersion: string | undefined, isListed: boolean): void {
    const before = this.#digests.get(name);
    const now = resourceVersion === undefined ? undefined : BigInt(`0x${digest(`${name} ${resourceVersion}`, 16)}`);
    if (now === before) return;
    const change = { name, after: this.version };
    this.changes = isListed ? [...(this.changes ?? []), change].slice(-MOST_LISTED_CHANGES) : undefined;
    this.#combined ^= (before ?? 0n) ^ (now ?? 0n);
    if (now === undefined) this.#digests.delete(name);
    else this.#digests.set(name, now);
  }
}
