import { classNameOf, STORAGE_CLASS, type StorageClass, type VolumeClaim } from "../k8s/mod.ts";
import { hostClassFor } from "../policy/mod.ts";
import type { LinkContext, ReadOptions } from "./contract.ts";

/** The class of a tenant's claim, if this link's host serves it. */
export async function servedClassOf(
  claim: VolumeClaim,
  { link, tenant }: LinkContext,
  options?: ReadOptions,
): Promise<StorageClass | undefined> {
  const name = classNameOf(claim);
  const tenantClass = name ? (await tenant.get(STORAGE_CLASS, { name }, options)).object : undefined;
  return tenantClass && hostClassFor(tenantClass, link) !== undefined ? tenantClass : undefined;
}
