// Deletes a host claim whose data its owner has given up, or that holds none. No other function ever deletes one.
import {
  type CloudEvent,
  defineFunction,
  isKind,
  keyOf,
  type LinkContext,
  NAMESPACE,
  type ObjectName,
  type Outcome,
  parseKey,
} from "podferry";
import { PERSISTENT_VOLUME, VOLUME_CLAIM, type VolumeClaim } from "podferry/k8s";
import { awaits, hasStorage, isStandInOf, recordedIn, sourceOfHostClaim, TIMERS, volumeNameFor } from "podferry/policy";
import { nextStep } from "./next-step.ts";

export default defineFunction({
  on: [
    { side: "host", ...VOLUME_CLAIM, linkOnly: true },
    { side: "tenant", ...VOLUME_CLAIM, keys: keysOfClaim },
    { side: "tenant", ...PERSISTENT_VOLUME, where: isStandInOf, keys: keysOfStandIn },
  ],
  writes: "host",
  uses: [{ ...VOLUME_CLAIM, verbs: ["delete"] }],
  perLink: true,
  runsFor: hasStorage,

  async handle(_event, context) {
    const { key, link, tenant, host } = context;
    const { object: hostClaim } = await host.get(VOLUME_CLAIM, parseKey(key));
    const source = hostClaim && sourceOfHostClaim(hostClaim);
    if (!source || hostClaim.metadata.deletionTimestamp) return undefined;
    const claim = await tenant.get(VOLUME_CLAIM, source);
    const standIn = await tenant.get(PERSISTENT_VOLUME, { name: hostClaim.metadata.name });
    if (claim.state === "unknown" || standIn.state === "unknown") return undefined;
    const isAwaited = awaits(claim.object, hostClaim, link);

    // The bus only suggests that a host claim should go. The tenant's API server must say the same.
    switch (nextStep(hostClaim, standIn.object, isAwaited)) {
      case "obey the order":
        return deleteIfConfirmed(hostClaim, true, context);
      case "remove it empty":
        return removeEmpty(hostClaim, source, context);
      case "keep":
        // A new claim of the same name may hide the end of this one, and its event has another host claim's key.
        return isAwaited ? { againInMs: TIMERS.unboundClaimRecheckMs } : undefined;
    }
  },
});

function keysOfClaim({ data }: CloudEvent): string[] {
  return isKind(VOLUME_CLAIM, data) ? [keyOf({ ...data.metadata, name: volumeNameFor(data) })] : [];
}

function keysOfStandIn({ data }: CloudEvent): string[] {
  const record = isKind(PERSISTENT_VOLUME, data) && recordedIn(data);
  return record ? [keyOf(record)] : [];
}

/** The claim is read before the stand-in, since a claim that has stopped waiting may have done so for a stand-in. */
async function removeEmpty(hostClaim: VolumeClaim, source: ObjectName, context: LinkContext): Promise<Outcome> {
  const { link, tenant } = context;
  const home = { name: source.namespace ?? "" };
  // A tenant answers no question about a namespace outside `pods.namespaces`, but whether it exists.
  const isCovered = !link.pods.namespaces || (await tenant.get(NAMESPACE, home)).state === "present";
  if (!isCovered && (await tenant.get(NAMESPACE, home, { from: "live" })).object) {
    return { againInMs: TIMERS.keptNamespaceRecheckMs };
  }
  const claim = isCovered ? (await tenant.get(VOLUME_CLAIM, source, { from: "live" })).object : undefined;
  return deleteIfConfirmed(hostClaim, awaits(claim, hostClaim, link), context);
}

/** A pod's first use changes the host claim, so one that was seen empty is deleted only as it was seen. */
async function deleteIfConfirmed(
  hostClaim: VolumeClaim,
  mayBeAwaited: boolean,
  context: LinkContext,
): Promise<Outcome> {
  const { link, tenant, target, log } = context;
  const { object: standIn } = await tenant.get(PERSISTENT_VOLUME, { name: hostClaim.metadata.name }, { from: "live" });
  const step = nextStep(hostClaim, standIn, mayBeAwaited);
  if (step === "keep") return { waitingFor: `the bus to agree with ${link.tenant}, which has not given the claim up` };
  await target.delete(hostClaim, { ifUnchanged: true });
  if (step === "obey the order") log.info(`deleted the host claim, whose volume ${link.tenant} has released`);
}
