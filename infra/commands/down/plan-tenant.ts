import {
  DEFINITION,
  INGRESS_CLASS,
  isFinished,
  type KubeObject,
  NODE,
  POD,
  sameKind,
} from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import { isIngressClassOf } from "../../../shared/policy/mod.ts";
import { LABEL } from "../../../shared/protocol/mod.ts";
import { asSyncedCopy, findSynced, unlessForbidden } from "../inspect/mod.ts";
import { counted } from "../terminal/mod.ts";
import { decideObject } from "./decide-object.ts";
import type { PlanItem, PlanOptions } from "./plan-item.ts";
import { planStorage } from "./plan-storage.ts";
import { search } from "./search.ts";

/** Decides what `down` removes or keeps in a tenant: a host's mirrors, its storage, its IngressClass, and all that syncs have brought. */
export async function planTenant(cluster: KubeClient, host: string, options: PlanOptions): Promise<PlanItem[]> {
  return [
    ...(await planMirrors(cluster, host)),
    ...(await planStorage(cluster, host, options)),
    ...(await planIngressClass(cluster, host)),
    ...(await planCopies(cluster, host, options)),
  ];
}

/** Kubernetes removes their leases and their pods once they are gone. */
async function planMirrors(cluster: KubeClient, host: string): Promise<PlanItem[]> {
  const mirrors = await cluster.list(NODE, { labelSelector: `${LABEL.host}=${host}`, metadataOnly: true });
  const pods = mirrors.length > 0 ? await cluster.list(POD) : [];
  return mirrors.map((object) => {
    const { length } = pods.filter((pod) => pod.spec.nodeName === object.metadata.name && !isFinished(pod));
    return { cluster, object, note: length > 0 ? `which ends ${counted(length, "pod")}` : undefined };
  });
}

/** Credentials for a link without `expose` may not read classes, and have made none. */
async function planIngressClass(cluster: KubeClient, host: string): Promise<PlanItem[]> {
  const object = await unlessForbidden(cluster.get(INGRESS_CLASS, { name: host }));
  return object && isIngressClassOf(host, object) ? [{ cluster, object }] : [];
}

async function planCopies(cluster: KubeClient, host: string, { volumes, warn }: PlanOptions): Promise<PlanItem[]> {
  const isFromHost = (object: KubeObject): boolean =>
    sameKind(DEFINITION, object)
      ? object.metadata.labels?.[LABEL.syncedFrom] === host
      : asSyncedCopy(object, cluster.name)?.link === `${cluster.name}:${host}`;
  const synced = await search(cluster, (options) => findSynced(cluster, options), warn);
  return synced.filter(isFromHost).map((object) => ({ cluster, ...decideObject(object, [], volumes) }));
}
