import { type KubeObject, keyOf } from "../k8s/mod.ts";
import type { Observer } from "../kube/mod.ts";

/** Keeps a small entry for each object that a watch reports, and finds entries by their index keys. */
export class Table<T extends KubeObject, Entry> implements Observer<T> {
  /** Whether a list has ever been completed. */
  isListed = false;
  readonly #entryOf: (object: T) => Entry | undefined;
  readonly #indexKeysOf: (entry: Entry) => string[];
  readonly #entries = new Map<string, Entry>();
  readonly #index = new Map<string, Set<Entry>>();
  /** During a list: the objects that it has not reported yet. */
  #unconfirmed = new Set<string>();

  constructor(entryOf: (object: T) => Entry | undefined, indexKeysOf: (entry: Entry) => string[]) {
    this.#entryOf = entryOf;
    this.#indexKeysOf = indexKeysOf;
  }

  get(key: string): Entry | undefined {
    return this.#entries.get(key);
  }

  find(indexKey: string): Entry[] {
    return [...(this.#index.get(indexKey) ?? [])];
  }

  listing(): void {
    this.#unconfirmed = new Set(this.#entries.keys());
  }

  changed(object: T): void {
    const key = keyOf(object.metadata);
    this.#remove(key);
    const entry = this.#entryOf(object);
    if (entry === undefined) return;
    this.#entries.set(key, entry);
    for (const indexKey of this.#indexKeysOf(entry)) {
      this.#index.set(indexKey, (this.#index.get(indexKey) ?? new Set<Entry>()).add(entry));
    }
  }

  deleted(object: T): void {
    this.#remove(keyOf(object.metadata));
  }

  listed(): void {
    for (const key of this.#unconfirmed) this.#remove(key);
    this.isListed = true;
  }

  #remove(key: string): void {
    this.#unconfirmed.delete(key);
    const entry = this.#entries.get(key);
    if (entry === undefined) return;
    this.#entries.delete(key);
    for (const indexKey of this.#indexKeysOf(entry)) {
      const entries = this.#index.get(indexKey);
      entries?.delete(entry);
      if (entries?.size === 0) this.#index.delete(indexKey);
    }
  }
}
