// A stand-in and its claim show the host claim's size, and a released stand-in goes after its host claim.
import type { LinkContext, ObjectName, Outcome } from "podferry";
import { mergePatch, PERSISTENT_VOLUME, type PersistentVolume, VOLUME_CLAIM, type VolumeClaim } from "podferry/k8s";
import { claimOfStandIn, mayBeSecondStandIn, ordersDeletion, recordedIn, records } from "podferry/policy";

/** The conditions by which a resizer and a kubelet tell of an expansion. */
const RESIZE_CONDITIONS = ["Resizing", "FileSystemResizePending", "ControllerResizeError", "NodeResizeError"];

export async function follow(context: LinkContext): Promise<Outcome> {
  const { key: name, link, tenant, host, target, log } = context;
  const { object: standIn } = await tenant.get(PERSISTENT_VOLUME, { name });
  const record = standIn && recordedIn(standIn);
  if (record?.host !== link.host || !standIn) return undefined;
  if (!ordersDeletion(standIn)) return showSize(standIn, record, context);

  // A stand-in that orders a deletion stays until its host claim is gone. One that may be a second stand-in orders
  // nothing, and is deleted, since it would hide that its host claim is an orphan.
  const isOrderFor = (hostClaim: VolumeClaim | undefined): boolean =>
    hostClaim !== undefined && records(standIn, hostClaim) && !mayBeSecondStandIn(standIn, hostClaim);
  const known = await host.get(VOLUME_CLAIM, record);
  if (known.state === "unknown" || isOrderFor(known.object)) return undefined;
  const { object: live } = await host.get(VOLUME_CLAIM, record, { from: "live" });
  if (isOrderFor(live)) {
    return { waitingFor: `the bus to agree with ${link.host}, where the host claim is still there` };
  }
  await target.delete(standIn, { ifUnchanged: true });
  if (records(standIn, live)) log.warn(`this stand-in was never seen bound, so its host claim stays on ${link.host}`);
}

/** Kubernetes copies a volume's size to its claim only as it binds them. */
async function showSize(
  standIn: PersistentVolume,
  record: ObjectName,
  { tenant, host, target }: LinkContext,
): Promise<void> {
  const boundTo = claimOfStandIn(standIn);
  const claim = boundTo && (await tenant.get(VOLUME_CLAIM, boundTo)).object;
  const { object: hostClaim } = await host.get(VOLUME_CLAIM, record);
  const capacity = hostClaim?.status?.capacity;
  if (!hostClaim || !capacity || !records(standIn, hostClaim)) return;

  if (standIn.spec?.capacity?.storage !== capacity.storage) await target.patch(standIn, { spec: { capacity } });
  if (claim?.status?.phase !== "Bound" || claim.metadata.uid !== boundTo?.uid) return;
  const status = mergePatch(claim.status, withSizeOf(hostClaim, claim));
  if (status) await target.patch(claim, { status }, { subresource: "status" });
}

function withSizeOf({ status: real = {} }: VolumeClaim, { status = {} }: VolumeClaim): VolumeClaim["status"] {
  const conditions = [
    ...(status.conditions ?? []).filter(({ type }) => !RESIZE_CONDITIONS.includes(type)),
    ...(real.conditions ?? []).filter(({ type }) => RESIZE_CONDITIONS.includes(type)),
  ];
  return { ...status, capacity: real.capacity, conditions: conditions.length > 0 ? conditions : undefined };
}
