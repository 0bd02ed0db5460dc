import { ask, type Bus } from "../../../shared/bus/mod.ts";
import { messageOf } from "../../../shared/diagnostics/mod.ts";
import {
  type Kind,
  type KubeObject,
  keyOf,
  PERSISTENT_VOLUME,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "../../../shared/k8s/mod.ts";
import {
  awaits,
  hostNamespace,
  type LinkConfig,
  mayHoldData,
  records,
  sourceOfHostClaim,
} from "../../../shared/policy/mod.ts";
import { linkLane, type Side } from "../../../shared/protocol/mod.ts";
import { type Heartbeat, LIST } from "../../../shared/protocol/operations.ts";
import { hostClaimsIn, type Scope, sizeOf, standInsIn, withTimeout } from "../inspect/mod.ts";
import type { Orphan, Status } from "./status.ts";

/** The way to a side that `--cluster` leaves out. */
export interface Relay {
  bus: Bus;
  heartbeats: Partial<Record<Side, Heartbeat>>;
}

export type OrphanSurvey = Pick<Status, "orphans" | "unknownOrphans">;

/** A link without storage is searched too: its host claims stay when storage is turned off, and may be orphans. */
export async function surveyOrphans(scope: Scope, link: LinkConfig, relay: Relay | undefined): Promise<OrphanSurvey> {
  try {
    return { orphans: await orphansOf(scope, link, relay), unknownOrphans: [] };
  } catch (error) {
    // A link without storage need not have the rights for this.
    return { orphans: [], unknownOrphans: link.storage ? [{ link: link.name, error: messageOf(error) }] : [] };
  }
}

/** The host claims that may hold data, and that nothing in the tenant refers to any more. */
async function orphansOf(scope: Scope, link: LinkConfig, relay: Relay | undefined): Promise<Orphan[]> {
  const { tenant, host } = link;
  const listFrom = async <T extends KubeObject>(side: Side, kind: Kind<T>): Promise<T[]> => {
    const { clusterId, storage } = relay?.heartbeats[side] ?? {};
    if (!relay || !clusterId || !storage) throw new Error(`no podferry with storage answers for ${link[side]}`);
    return (await ask(relay.bus, linkLane(link, side), LIST, { clusterId, kind })) as T[];
  };
  const hostClaims = await (scope.sees(host)
    ? hostClaimsIn(scope.client(host), tenant)
    : listFrom("host", VOLUME_CLAIM));
  const withData = hostClaims.filter((each) => mayHoldData(each) && !each.metadata.deletionTimestamp);
  if (withData.length === 0) return [];

  const client = scope.sees(tenant) ? scope.client(tenant) : undefined;
  const claims = await (client?.list(VOLUME_CLAIM, withTimeout()) ?? listFrom("tenant", VOLUME_CLAIM));
  const standIns = await (client ? standInsIn(client, host) : listFrom("tenant", PERSISTENT_VOLUME));
  const claimsByUid = new Map(claims.map((each) => [each.metadata.uid, each]));
  const standInsByName = new Map(standIns.map((each) => [each.metadata.name, each]));
  return withData.flatMap((hostClaim: VolumeClaim): Orphan[] => {
    const source = sourceOfHostClaim(hostClaim);
    const { name, uid } = hostClaim.metadata;
    if (!source || records(standInsByName.get(name), hostClaim)) return [];
    if (awaits(claimsByUid.get(source.uid), hostClaim, link)) return [];
    const namespace = hostNamespace(tenant, source.namespace ?? "");
    return [{ link: link.name, cluster: host, namespace, name, uid, size: sizeOf(hostClaim), claim: keyOf(source) }];
  });
}
