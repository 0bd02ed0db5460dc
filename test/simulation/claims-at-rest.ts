// What must be true of one link's storage when all is quiet.
import {
  isFinished,
  isTerminating,
  PERSISTENT_VOLUME,
  POD,
  type Pod,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "../../shared/k8s/mod.ts";
import { ANNOTATION, LABEL } from "../../shared/protocol/mod.ts";
import type { Referee } from "./referee.ts";
import { capacityOf, claimNameOf, recordOf, requestOf, sizeOf } from "./storage.ts";
import { nameOf } from "./summary.ts";
import type { Tenant } from "./tenant.ts";
import type { VolumeRecord } from "./volume-record.ts";

export function inspectClaims(referee: Referee, tenant: Tenant, record: VolumeRecord): void {
  for (const pod of tenant.cluster.all(POD)) inspectPod(pod, referee, tenant);
  for (const claim of tenant.cluster.all(VOLUME_CLAIM)) inspectSize(claim, referee, tenant);
  for (const standIn of tenant.cluster.all(PERSISTENT_VOLUME)) {
    if (record.isDisposable(standIn)) referee.blow("no orphan remains", `${nameOf(standIn)} is released, and stays`);
  }
  for (const hostClaim of tenant.allOnHost(VOLUME_CLAIM)) {
    if (record.isUsed(hostClaim) || mayStayUnused(hostClaim, tenant)) continue;
    referee.blow("no orphan remains", `${nameOf(hostClaim)} is neither used nor wanted`);
  }
}

/** A pod's claim is bound, and the pod has a host pod, unless something that they need is gone or going. */
function inspectPod(pod: Pod, referee: Referee, tenant: Tenant): void {
  const claim = tenant.own(VOLUME_CLAIM, claimNameOf(pod) ?? "");
  if (!claim || isTerminating(claim) || isFinished(pod)) return;
  if (claim.status?.phase !== "Bound") {
    if (!lacksSource(claim, tenant)) referee.blow("the clusters agree", `${nameOf(claim)} is never bound`);
  } else if (soundHostClaimOf(claim, tenant) && !tenant.onHost(POD, pod.metadata.name)) {
    referee.blow("the clusters agree", `${nameOf(pod)} has its volume, and no host pod`);
  }
}

/** Whether it is a clone of a claim that has no volume, or had one that went before the host could copy it. */
function lacksSource({ metadata, spec }: VolumeClaim, tenant: Tenant): boolean {
  if (!spec?.dataSource) return false;
  const onHost = tenant.onHost(VOLUME_CLAIM, `podferry-${metadata.uid}`);
  if (onHost) return !onHost.spec?.volumeName && !tenant.onHost(VOLUME_CLAIM, onHost.spec?.dataSource?.name ?? "");
  const source = tenant.own(VOLUME_CLAIM, spec.dataSource.name);
  return !source || !soundHostClaimOf(source, tenant);
}

function inspectSize(claim: VolumeClaim, referee: Referee, tenant: Tenant): void {
  const standIn = tenant.standInOf(claim);
  const hostClaim = soundHostClaimOf(claim, tenant);
  if (!standIn || !hostClaim) return;
  const real = `${capacityOf(hostClaim)}Gi`;
  referee.compare(nameOf(claim), `${capacityOf(claim)}Gi`, real);
  referee.compare(nameOf(standIn), `${sizeOf(standIn)}Gi`, real);
  // A retained volume may be larger than its next claim asks.
  if (requestOf(claim) > capacityOf(hostClaim))
    referee.compare(`${nameOf(claim)}'s request`, `${requestOf(claim)}Gi`, real);
}

function soundHostClaimOf(claim: VolumeClaim, tenant: Tenant): VolumeClaim | undefined {
  const standIn = tenant.standInOf(claim);
  const hostClaim = standIn && tenant.hostClaimOf(standIn);
  return hostClaim && !isTerminating(hostClaim) ? hostClaim : undefined;
}

function mayStayUnused({ metadata, spec }: VolumeClaim, tenant: Tenant): boolean {
  const standIn = tenant.cluster.peek(PERSISTENT_VOLUME, { name: metadata.name });
  if (standIn && recordOf(standIn) === metadata.uid) return true;
  const claim = tenant.cluster
    .all(VOLUME_CLAIM)
    .find((each) => each.metadata.uid === metadata.labels?.[LABEL.tenantUid]);
  if (claim && !claim.spec?.volumeName) return true;
  // The stated exceptions: a clone may be filled at any moment, and the mark comes before a pod that may never be made.
  return spec?.dataSource !== undefined || metadata.annotations?.[ANNOTATION.used] !== undefined;
}
