import type { IncomingMessage } from "node:http";
import { type Kind, type KubeObject, keyOf } from "../k8s/mod.ts";
import type { KubeClient } from "./client.ts";
import type { Observer } from "./follow.ts";
import { readPages } from "./pages.ts";
import { normalize } from "./representation.ts";
import { openWatch, readWatch, type WatchEvent, type WatchOptions } from "./watch.ts";

/**
 * Reports a list, and returns the version from which to watch. Beside a list of several pages runs a watch from its
 * snapshot, so that news does not wait for the last page. If that watch fails, the next one takes up where it stopped.
 */
export async function listWhileWatching<T extends KubeObject>(
  client: KubeClient,
  kind: Kind<T>,
  options: WatchOptions,
  observer: Observer<T>,
): Promise<string> {
  const overtaken = new Set<string>();
  let reached: string | undefined;
  let stream: IncomingMessage | undefined;
  let isOver = false;

  const onEvent = ({ type, object }: WatchEvent<T>): void => {
    if (isOver || type === "BOOKMARK") return;
    // The observer may not have heard of an object yet, and must still learn how it ended.
    observer.changed(normalize(kind, object), false);
    if (type === "DELETED") observer.deleted?.(object);
    overtaken.add(keyOf(object.metadata));
    reached = object.metadata.resourceVersion;
  };
  const watch = async (snapshot: string): Promise<void> => {
    stream = await openWatch(client, kind, snapshot, options).catch(() => undefined);
    if (!stream) return;
    readWatch(client, stream, options, onEvent).catch(() => {});
    observer.watching?.();
  };
  const onListed = (object: T): void => {
    if (!overtaken.has(keyOf(object.metadata))) observer.changed(object, true);
  };

  try {
    const snapshot = await readPages(client, kind, options, onListed, watch);
    return reached ?? snapshot;
  } finally {
    isOver = true;
    stream?.destroy();
  }
}
