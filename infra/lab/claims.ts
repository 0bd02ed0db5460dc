import { PERSISTENT_VOLUME, VOLUME_CLAIM, type VolumeClaim } from "../../shared/k8s/mod.ts";
import { sourceOfHostClaim } from "../../shared/policy/mod.ts";
import type { Cluster } from "./cluster.ts";
import type { Demo } from "./demo.ts";

/** Where one of the tenant's claims has its volume, as its host tells it. */
export interface ClaimPlacement {
  claim: string;
  status: string;
  size: string;
  host: string;
  /** Its folder, if it has one, or else its name on the host. */
  volume: string;
}

export async function claimPlacements({ hosts }: Demo): Promise<ClaimPlacement[]> {
  const all: ClaimPlacement[] = [];
  for (const host of hosts) {
    for (const hostClaim of await host.client.list(VOLUME_CLAIM)) {
      const source = sourceOfHostClaim(hostClaim);
      if (!source) continue;
      const { phase = "", capacity } = hostClaim.status ?? {};
      const volume = await volumeOf(host, hostClaim);
      all.push({ claim: source.name, status: phase, size: capacity?.storage ?? "", host: host.name, volume });
    }
  }
  return all.sort((one, other) => one.claim.localeCompare(other.claim));
}

async function volumeOf({ client }: Cluster, { spec }: VolumeClaim): Promise<string> {
  const name = spec?.volumeName;
  if (!name) return "";
  const volume = await client.get(PERSISTENT_VOLUME, { name });
  return volume?.spec?.hostPath?.path ?? name;
}
