import { setMaxListeners } from "node:events";

/** Waits, but no longer than until the signal aborts. */
export function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  return sleeper(milliseconds, signal).woken;
}

/** A pause that `wake` ends early. Consumers are woken often, and an abort would build an exception each time. */
export function sleeper(milliseconds: number, signal: AbortSignal): { woken: Promise<void>; wake(): void } {
  let resolve: () => void;
  const woken = new Promise<void>((settle) => {
    resolve = settle;
  });
  const wakers = wakersOf(signal);
  const wake = (): void => {
    clearTimeout(timer);
    wakers.delete(wake);
    resolve();
  };
  const timer = setTimeout(wake, milliseconds);
  if (signal.aborted) wake();
  else wakers.add(wake);
  return { woken, wake };
}

const wakersBySignal = new WeakMap<AbortSignal, Set<() => void>>();

/** All that waits for a signal shares one listener, since adding and removing one costs more than the rest of a pause. */
function wakersOf(signal: AbortSignal): Set<() => void> {
  const known = wakersBySignal.get(signal);
  if (known) return known;
  const wakers = new Set<() => void>();
  wakersBySignal.set(signal, wakers);
  setMaxListeners(0, signal);
  signal.addEventListener("abort", () => {
    for (const wake of wakers) wake();
  });
  return wakers;
}

/** Returns the function that takes the listener away. It is not called for a signal that has aborted already. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const wakers = wakersOf(signal).add(listener);
  return () => wakers.delete(listener);
}

export function untilAborted(signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => onAbort(signal, resolve));
}

/**
 * A controller that also aborts when its parent does. Unlike Node 20's `AbortSignal.any`, it is let go of by the parent
 * once it has aborted.
 */
export function linkedAbort(parent: AbortSignal): AbortController {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const leaveParent = onAbort(parent, abort);
  onAbort(controller.signal, leaveParent);
  if (parent.aborted) abort();
  return controller;
}
