import { PERSISTENT_VOLUME, parseQuantity, type VolumeClaim } from "../../../shared/k8s/mod.ts";
import type { Driver } from "./driver.ts";
import { sizeFor } from "./volume-object.ts";

/** Grows a bound claim's volume to the size that the claim asks for, and then says so in the claim's status. */
export async function expand({ client }: Driver, claim: VolumeClaim): Promise<void> {
  const volumeName = claim.spec?.volumeName;
  const reported = claim.status?.capacity?.storage;
  const capacity = { storage: sizeFor(claim) };
  if (!volumeName || !reported || parseQuantity(capacity.storage) <= parseQuantity(reported)) return;

  await client.patch({ ...PERSISTENT_VOLUME, metadata: { name: volumeName } }, { spec: { capacity } });
  const metadata = { uid: claim.metadata.uid };
  await client.patch(claim, { metadata, status: { capacity } }, { subresource: "status" });
}
