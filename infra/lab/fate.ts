import type { Pod } from "../../shared/k8s/mod.ts";

/** The annotation by which a pod tells a simulated node what its containers would do. It may change at any time. */
export const FATE_ANNOTATION = "lab.podferry.dev/fate";

export type Fate = "runs" | "never-starts" | "never-stops" | `exits-${number}`;

/** Undefined, if the annotation holds something else. */
export function fateOf(pod: Pod): Fate | undefined {
  const fate = pod.metadata.annotations?.[FATE_ANNOTATION] ?? "runs";
  return /^(runs|never-starts|never-stops|exits-\d{1,3})$/.test(fate) ? (fate as Fate) : undefined;
}

export function exitCodeOf(fate: Fate): number | undefined {
  return fate.startsWith("exits-") ? Number(fate.slice("exits-".length)) : undefined;
}
