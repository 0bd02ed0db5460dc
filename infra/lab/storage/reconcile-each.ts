import { setTimeout as sleep } from "node:timers/promises";
import { type Kind, type KubeObject, keyOf, parseKey } from "../../../shared/k8s/mod.ts";
import { follow, type KubeClient } from "../../../shared/kube/mod.ts";

const RETRY_MS = 1000;

export interface Reconciler<T extends KubeObject> {
  kind: Kind<T>;
  isMine(object: T): boolean;
  /** Gets the object as it is now, and never runs twice at once for one name. If it throws, it is called again. */
  reconcile(object: T): Promise<void>;
}

/** Reconciles each object that changes, until the signal aborts. */
export function reconcileEach<T extends KubeObject>(
  client: KubeClient,
  signal: AbortSignal,
  { kind, isMine, reconcile }: Reconciler<T>,
): void {
  const due = new Set<string>();
  const busy = new Set<string>();

  async function work(key: string): Promise<void> {
    busy.add(key);
    while (!signal.aborted && due.delete(key)) {
      try {
        const object = await client.get(kind, parseKey(key), { signal });
        if (object && isMine(object)) await reconcile(object);
      } catch {
        due.add(key);
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
    busy.delete(key);
  }

  function changed(object: T): void {
    if (!isMine(object)) return;
    const key = keyOf(object.metadata);
    due.add(key);
    if (!busy.has(key)) void work(key);
  }

  void follow(client, kind, { signal }, { changed });
}
