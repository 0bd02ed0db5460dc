// What a link has made for claims, as each cluster shows it.
import { PERSISTENT_VOLUME, type PersistentVolume, VOLUME_CLAIM, type VolumeClaim } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import { inNamespace, ownerOf, recordedIn } from "../../../shared/policy/mod.ts";
import { LABEL } from "../../../shared/protocol/mod.ts";
import { withTimeout } from "./scope.ts";

/** The claims with a tenant's labels on a host, under the tenant's namespace names. */
export async function hostClaimsIn(host: KubeClient, tenant: string): Promise<VolumeClaim[]> {
  const claims = await host.list(VOLUME_CLAIM, { labelSelector: `${LABEL.tenant}=${tenant}`, ...withTimeout() });
  return claims.flatMap((claim) => {
    const owner = ownerOf(claim);
    return owner ? [inNamespace(claim, owner.namespace)] : [];
  });
}

/** It goes by their record, which unlike a label cannot be changed. */
export async function standInsIn(tenant: KubeClient, host: string): Promise<PersistentVolume[]> {
  return (await tenant.list(PERSISTENT_VOLUME, withTimeout())).filter((volume) => recordedIn(volume)?.host === host);
}

export function sizeOf({ spec, status }: VolumeClaim): string {
  return status?.capacity?.storage ?? spec?.resources?.requests?.storage ?? "?";
}
