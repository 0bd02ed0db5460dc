import { type Logger, messageOf } from "../diagnostics/mod.ts";
import { hasStatus, type KubeObject, keyOf, nestingProblem, UnknownKindError } from "../k8s/mod.ts";
import { follow, type KubeClient, UnreachableError } from "../kube/mod.ts";
import { stubOf, trim } from "../protocol/mod.ts";
import type { Watch } from "../routing/watches.ts";
import type { Store } from "./store.ts";

/** What waits for a list, which one unreadable object can break for good, waits no longer than this. */
const PATIENCE_MS = 10_000;

export interface ReflectorOptions {
  client: KubeClient;
  watch: Watch;
  store: Store;
  log: Logger;
  onListed(): void;
  /** After each complete list, and once if the cluster forbids the list or keeps failing it. */
  onTried(): void;
  /** The cluster does not serve the kind, so only a function can be its source. */
  onUnserved(): void;
}

/** One watch, which keeps one store like the cluster. */
export class Reflector {
  readonly watch: Watch;
  readonly store: Store;
  isCurrent = false;
  isTried = false;
  readonly #options: ReflectorOptions;

  constructor(options: ReflectorOptions) {
    this.watch = options.watch;
    this.store = options.store;
    this.#options = options;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { client, watch, store, log, onListed, onTried, onUnserved } = this.#options;
    /** During a list: the keys that it has not yet shown to exist. */
    let unconfirmed: Set<string> | undefined;
    let lastError = "";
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
          unconfirmed = new Set(store.items.keys());
        },
        changed: (object, isListed) => {
          const key = keyOf(object.metadata);
          unconfirmed?.delete(key);
          if (store.items.get(key)?.version === object.metadata.resourceVersion) return;
          this.#alone(object, () => store.set(this.#usable(object), isListed));
        },
        deleted: (object) => this.#alone(object, () => store.remove(keyOf(object.metadata), this.#usable(object))),
        listed: () => {
          for (const key of unconfirmed ?? []) store.remove(key);
          unconfirmed = undefined;
          store.complete();
          onListed();
          tried();
        },
        watching: () => {
          [this.isCurrent, lastError] = [true, ""];
        },
        failed: (error) => {
          this.isCurrent = false;
          failingSince ??= performance.now();
          if (!this.isTried && (hasStatus(error, 403) || performance.now() - failingSince > PATIENCE_MS)) tried();
          // That the cluster is out of reach is said once, by the bridge, and not for each kind.
          if (error instanceof UnreachableError || error.message === lastError) return;
          lastError = error.message;
          if (!(error instanceof UnknownKindError)) return log.warn(`cannot watch ${watch.kind.kind}: ${lastError}`);
          log.info(`${lastError}; it is watched as soon as it is there`);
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
    return stubOf(trimmed, problem);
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
