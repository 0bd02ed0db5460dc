import { setFlagsFromString } from "node:v8";

/**
 * On a large machine, V8 lets the heap grow to four times what is live before it collects. A syncer's live heap is
 * small and steady, so collecting at 1.5 times that costs little, and its memory then follows its pods and not its
 * traffic. The live heap grows with the links, so past 50 of them a smaller part of it is room enough.
 */
export function keepHeapFrugal(links = 0): void {
  const percent = Math.min(50, Math.max(25, Math.round(2500 / links)));
  setFlagsFromString(`--heap-growing-percent=${percent}`);
  // Node 20 shrinks an idle heap with three full collections in a row, where one frees nearly as much.
  if (process.versions.node.startsWith("20.")) setFlagsFromString("--memory-reducer-single-gc");
}

/**
 * The environment for nats-server, whose heap is mostly state. By default Go lets a heap grow by 100% before it
 * collects, and this lowers that to 50%.
 */
export const FRUGAL_GO_HEAP = { GOGC: process.env.GOGC ?? "50" };
