import { type Taint, type Toleration, tolerates } from "podferry/k8s";

/** The tenant's own controller derives these from the mirror's conditions and its cordon. */
const DERIVED = new Set(
  [
    "not-ready",
    "unreachable",
    "unschedulable",
    "memory-pressure",
    "disk-pressure",
    "pid-pressure",
    "network-unavailable",
  ].map((name) => `node.kubernetes.io/${name}`),
);

/** The taints that a tenant must be shown. One that the link tolerates only for a time still evicts, so it shows. */
export function visibleTaints(taints: Taint[], tolerations: Toleration[]): Taint[] {
  const lasting = tolerations.filter(({ tolerationSeconds }) => tolerationSeconds === undefined);
  return taints.filter((taint) => !DERIVED.has(taint.key) && !lasting.some((each) => tolerates(each, taint)));
}
