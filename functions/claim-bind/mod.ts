// A bound host claim → its stand-in: the PersistentVolume by which the tenant binds its own claim.
import {
  type CloudEvent,
  defineFunction,
  isDeletion,
  keyOf,
  type LinkContext,
  NODE,
  type Outcome,
  parseKey,
  untilWatched,
} from "podferry";
import {
  classNameOf,
  isDnsSubdomain,
  PERSISTENT_VOLUME,
  STORAGE_CLASS,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "podferry/k8s";
import {
  claimOfStandIn,
  hasStorage,
  isServedClass,
  isStandInOf,
  mirrorOfHostClaim,
  sourceOfHostClaim,
  VOLUME_VIEW,
  volumeNameFor,
} from "podferry/policy";
import { follow } from "./follow.ts";
import { newStandIn } from "./stand-in.ts";

/** A claim's key, `namespace/name`, makes a stand-in. A stand-in's own key, its name, follows it to its end. */
export default defineFunction({
  on: [
    { side: "host", ...VOLUME_VIEW },
    { side: "tenant", ...VOLUME_CLAIM, keys: keysOfClaim },
    { side: "tenant", ...PERSISTENT_VOLUME, where: isStandInOf, keys: keysOfStandIn },
    { side: "host", ...VOLUME_CLAIM, linkOnly: true, keys: keysOfHostClaim },
    { side: "tenant", ...STORAGE_CLASS, where: isServedClass, keys: () => [] },
  ],
  writes: "tenant",
  uses: [
    { ...PERSISTENT_VOLUME, verbs: ["create", "patch", "delete"] },
    { ...VOLUME_CLAIM, subresource: "status", verbs: ["patch"] },
  ],
  perLink: true,
  runsFor: hasStorage,

  handle(_event, context) {
    return parseKey(context.key).namespace ? bind(context) : follow(context);
  },
});

function keysOfClaim({ data, subject }: CloudEvent): string[] {
  const name = (data as VolumeClaim).spec?.volumeName;
  if (!name) return [subject];
  return isDnsSubdomain(name) ? [name] : [];
}

/** A view that was made from a live read comes ahead of its host claim, which must then wake the claim's key too. */
function keysOfHostClaim({ data }: CloudEvent): string[] {
  const source = sourceOfHostClaim(data);
  return source ? [keyOf(source), data.metadata.name] : [];
}

/** One that is deleted before its claim is bound is made again. */
function keysOfStandIn(event: CloudEvent): string[] {
  if (!isDeletion(event)) return [event.subject];
  const claim = claimOfStandIn(event.data);
  return claim ? [keyOf(claim)] : [];
}

async function bind(context: LinkContext): Promise<Outcome> {
  const { key, link, tenant, host, target } = context;
  const claimName = parseKey(key);
  const { object: claim } = await tenant.get(VOLUME_CLAIM, claimName);
  if (!claim || claim.spec?.volumeName || claim.metadata.deletionTimestamp) return undefined;
  const { object: view } = await host.get(VOLUME_VIEW, claimName);
  if (!view) return undefined;
  const name = volumeNameFor(claim);
  if ((await tenant.get(PERSISTENT_VOLUME, { name })).state !== "deleted") return undefined;
  const { object: hostClaim } = await host.get(VOLUME_CLAIM, { ...claimName, name });
  if (hostClaim?.metadata.uid !== view.hostClaimUid || hostClaim.metadata.deletionTimestamp) return undefined;
  if (hostClaim.status?.phase !== "Bound") return undefined;

  const className = classNameOf(claim) ?? "";
  const { object: tenantClass } = await tenant.get(STORAGE_CLASS, { name: className });
  if (!tenantClass) return { waitingFor: `its class ${className}, which gives the reclaim policy` };
  const { object: mirror } = await tenant.get(NODE, { name: mirrorOfHostClaim(hostClaim, link) });
  const standIn = newStandIn({ claim, tenantClass, hostClaim, view, mirror }, link);
  if (!standIn)
    return { waitingFor: `the mirror ${mirrorOfHostClaim(hostClaim, link)}, to which its volume is pinned` };
  await target.create(standIn);
  return untilWatched(tenant, PERSISTENT_VOLUME, [{ name }]);
}
