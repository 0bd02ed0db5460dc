import { type Logger, messageOf } from "../diagnostics/mod.ts";
import { hasStatus, type KubeObject, keyOf, nestingProblem, UnknownKindError } from "../k8s/mod.ts";
import { follow, type KubeClient, UnreachableError } from "../kube/mod.ts";
import { standIn, trim } from "../protocol/mod.ts";
import type { Watch } from "../routing/watches.ts";
import type { Shelf } from "./store.ts";

/** What waits for a list, which one unreadable object can break for good, waits no longer than this. */
const PATIENCE_MS = 10_000;

export interface FeedOptions {
  client: KubeClient;
  watch: Watch;
  shelf: Shelf;
  log: Logger;
  onListed(): void;
  /** After each complete list, and once if the cluster forbids the list or keeps failing it. */
  onTried(): void;
  /** The cluster does not serve the kind, so only a function can be its source. */
  onUnserved(): void;
}

/** One watch, which keeps one shelf like the cluster. */
export class Feed {
  readonly watch: Watch;
  readonly shelf: Shelf;
  isCurrent = false;
  isTried = false;
  readonly #options: FeedOptions;

  constructor(options: FeedOptions) {
    this.watch = options.watch;
    this.shelf = options.shelf;
    this.#options = options;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { client, watch, shelf, log, onListed, onTried, onUnserved } = this.#options;
    /** During a list: the keys that it has not yet shown to exist. */
    let unconfirmed: Set<string> | undefined;
    let complaint = "";
    let failingSince: number | undefined;
    const tried = (): void => {
      this.isTried = true;
      onTried();
    };
    await follow(
      client,
      watch.kind,
      { ...watch, signal },
      {
        listing: () => {
          unconfirmed = new Set(shelf.items.keys());
        },
        changed: (object, isListed) => {
          const key = keyOf(object.metadata);
          unconfirmed?.delete(key);
          if (shelf.items.get(key)?.version === object.metadata.resourceVersion) return;
          this.#alone(object, () => shelf.set(this.#usable(object), isListed));
        },
        deleted: (object) => this.#alone(object, () => shelf.remove(keyOf(object.metadata), this.#usable(object))),
        listed: () => {
          for (const key of unconfirmed ?? []) shelf.remove(key);
          unconfirmed = undefined;
          shelf.complete();
          onListed();
          tried();
        },
        watching: () => {
          [this.isCurrent, complaint] = [true, ""];
        },
        failed: (error) => {
          this.isCurrent = false;
          failingSince ??= performance.now();
          if (!this.isTried && (hasStatus(error, 403) || performance.now() - failingSince > PATIENCE_MS)) tried();
          // That the cluster is out of reach is said once, by the bridge, and not for each kind.
          if (error instanceof UnreachableError || error.message === complaint) return;
          complaint = error.message;
          if (!(error instanceof UnknownKindError)) return log.warn(`cannot watch ${watch.kind.kind}: ${complaint}`);
          log.info(`${complaint}; it is watched as soon as it is there`);
          onUnserved();
        },
      },
    );
  }

  /** Only a custom resource can be nested so deeply that walking it would exhaust the stack. */
  #usable(object: KubeObject): KubeObject {
    const trimmed = trim(object, this.watch.metadataOnly);
    const problem = object.apiVersion === "v1" ? undefined : nestingProblem(trimmed);
    if (!problem) return trimmed;
    this.#warn(object, `only its metadata is passed on: ${problem}`);
    return standIn(trimmed, problem);
  }

  /** One object that cannot be handled must not end the watch of all the others. */
  #alone(object: KubeObject, handle: () => void): void {
    try {
      handle();
    } catch (error) {
      this.#warn(object, `it is skipped: ${messageOf(error)}`);
    }
  }

  #warn({ kind, metadata }: KubeObject, message: string): void {
    this.#options.log.warn({ kind, namespace: metadata.namespace, object: metadata.name }, message);
  }
}
