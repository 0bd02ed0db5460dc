// A pod asks one host at a time for a node. An annotation on the pod says which, so that this outlasts a restart and a
// lost bus.
import type { Pod } from "../k8s/mod.ts";
import { ANNOTATION, type Turn } from "../protocol/mod.ts";

/** The first host has the turn unless the pod names another. Anyone may edit the annotation, so a broken one is ignored. */
export function turnOf({ metadata }: Pod, hosts: string[]): Turn | undefined {
  const [first] = hosts;
  if (first === undefined) return undefined;
  if (hosts.length === 1) return { host: first };
  const { host, until, isOver, skipped } = parsed(metadata.annotations?.[ANNOTATION.turn]);
  if (typeof host !== "string" || !hosts.includes(host)) return { host: first };
  return {
    host,
    ...(typeof until === "string" && Date.parse(until) > 0 && { until: new Date(until).toISOString() }),
    ...(isOver === true && { isOver }),
    ...(typeof skipped === "number" && skipped >= 1 && { skipped }),
  };
}

function parsed(text = "{}"): Record<string, unknown> {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return {};
  }
}
