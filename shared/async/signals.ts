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
  const wake = (): void => {
    clearTimeout(timer);
    signal.removeEventListener("abort", wake);
    resolve();
  };
  const timer = setTimeout(wake, milliseconds);
  setMaxListeners(0, signal);
  if (signal.aborted) wake();
  else signal.addEventListener("abort", wake);
  return { woken, wake };
}

export function untilAborted(signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => signal.addEventListener("abort", () => resolve(), { once: true }));
}

/**
 * A controller that also aborts when its parent does. Unlike Node 20's `AbortSignal.any`, it removes its listener from
 * the parent once it has aborted.
 */
export function linkedAbort(parent: AbortSignal): AbortController {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  setMaxListeners(0, parent, controller.signal);
  if (parent.aborted) abort();
  else parent.addEventListener("abort", abort, { signal: controller.signal });
  return controller;
}
