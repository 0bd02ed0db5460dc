import type { IncomingMessage } from "node:http";
import { type Kind, type KubeObject, keyOf } from "../k8s/mod.ts";
import type { KubeClient } from "./client.ts";
import type { Observer } from "./follow.ts";
import { readPages } from "./pages.ts";
import { normalize } from "./representation.ts";
import { openWatch, readWatch, type WatchEvent, type WatchOptions } from "./watch.ts";

/**
 * Reports a list, and returns the version from which to watch. While a list of several pages is read, a watch runs from
 * the list's resourceVersion, so that live changes do not wait for the last page. If that watch fails, the next one
 * resumes where it stopped.
 */
export async function listWhileWatching<T extends KubeObject>(
  client: KubeClient,
  kind: Kind<T>,
  options: WatchOptions,
  observer: Observer<T>,
): Promise<string> {
  const seenByWatch = new Set<string>();
  let reached: string | undefined;
  let stream: IncomingMessage | undefined;
  let isOver = false;

  const onEvent = ({ type, object }: WatchEvent<T>): void => {
    if (isOver || type === "BOOKMARK") return;
    // A deleted object is first reported as changed, because the observer may not have been told of it yet, and needs
    // its final state.
    observer.changed(normalize(kind, object), false);
    if (type === "DELETED") observer.deleted?.(object);
    seenByWatch.add(keyOf(object.metadata));
    reached = object.metadata.resourceVersion;
  };
  const watch = async (snapshot: string): Promise<void> => {
    stream = await openWatch(client, kind, snapshot, options).catch(() => undefined);
    if (!stream) return;
    readWatch(client, stream, options, onEvent).catch(() => {});
    observer.watching?.();
  };
  const onListed = (object: T): void => {
    if (!seenByWatch.has(keyOf(object.metadata))) observer.changed(object, true);
  };

  try {
    const snapshot = await readPages(client, kind, options, onListed, watch);
    return reached ?? snapshot;
  } finally {
    isOver = true;
    stream?.destroy();
  }
}
