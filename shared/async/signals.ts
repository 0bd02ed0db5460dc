import { setMaxListeners } from "node:events";
import { setTimeout } from "node:timers/promises";

/** Waits, but no longer than until the signal aborts. */
export async function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  await setTimeout(milliseconds, undefined, { signal }).catch(() => {});
}

export function untilAborted(signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => signal.addEventListener("abort", () => resolve(), { once: true }));
}

/** A controller that also aborts with its parent. Unlike Node 20's `AbortSignal.any`, it then lets go of the parent. */
export function linkedAbort(parent: AbortSignal): AbortController {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  setMaxListeners(0, parent, controller.signal);
  if (parent.aborted) abort();
  else parent.addEventListener("abort", abort, { signal: controller.signal });
  return controller;
}
