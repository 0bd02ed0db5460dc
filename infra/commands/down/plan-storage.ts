import { keyOf, type PersistentVolume, STORAGE_CLASS } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import { claimOfStandIn, isLentBy, termsWithout } from "../../../shared/policy/mod.ts";
import { standInsIn, unlessForbidden } from "../inspect/mod.ts";
import { type Decision, KEEPS_DATA } from "./decide-object.ts";
import type { PlanItem, PlanOptions } from "./plan-item.ts";

/** Decides what `down` removes or keeps of a host's classes and stand-ins. The tenant's claims always stay. */
export async function planStorage(cluster: KubeClient, host: string, { volumes }: PlanOptions): Promise<PlanItem[]> {
  // The search of all kinds warns of those that may not be listed.
  const [classes = [], standIns = []] = await Promise.all([
    unlessForbidden(cluster.list(STORAGE_CLASS)),
    unlessForbidden(standInsIn(cluster, host)),
  ]);
  const ofClasses = classes
    .filter((each) => isLentBy(each, host))
    .map((object): Decision => {
      const allowedTopologies = termsWithout(object, host);
      if (allowedTopologies.length === 0) return { object };
      const release = { metadata: { resourceVersion: object.metadata.resourceVersion }, allowedTopologies };
      return { object, stays: true, release, note: `it stays for other hosts, without ${host}` };
    });
  const ofStandIns = standIns.map((object) => decideStandIn(object, volumes));
  return [...ofClasses, ...ofStandIns].map((decision) => ({ cluster, ...decision }));
}

function decideStandIn(object: PersistentVolume, volumes: boolean): Decision {
  if (!volumes) return { object, stays: true, note: KEEPS_DATA };
  const claim = object.status?.phase === "Bound" ? claimOfStandIn(object) : undefined;
  return { object, note: claim && `it is Terminating until you delete the claim ${keyOf(claim)}` };
}
