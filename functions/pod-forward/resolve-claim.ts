// Which host claim one of a pod's claims stands for.
import { type LinkContext, type Pod, Refusal, servedClassOf } from "podferry";
import {
  type ClaimUse,
  classNameOf,
  mayUse,
  PERSISTENT_VOLUME,
  type PersistentVolume,
  STORAGE_CLASS,
  STORAGE_PROVISIONER,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "podferry/k8s";
import { isVolumeName, PROVISIONER, REASON, recordedIn, standingFor, whyLost } from "podferry/policy";

/** The storage functions' triggers put these kinds in state. One of pod-forward's own would cost every link a watch. */
const FROM_STATE = { from: "state" } as const;

/** A pod's claim, the stand-in that it is bound to, and the host claim that this records. */
export interface Mount {
  claim: VolumeClaim;
  standIn: PersistentVolume;
  hostClaim: VolumeClaim;
}

/** What to mount, or why the pod must wait. `as it is` means the host's claim of that name, by `pods.volumes`. */
export type Resolved = Mount | Refusal | "as it is" | "unknown";

export async function resolveClaim(pod: Pod, use: ClaimUse, context: LinkContext): Promise<Resolved> {
  const { link, tenant } = context;
  const name = { namespace: pod.metadata.namespace, name: use.claimName };
  const mayPass = link.pods.volumes.includes(use.type) && !isVolumeName(use.claimName);
  const known = await tenant.get(VOLUME_CLAIM, name, FROM_STATE);
  if (known.state === "unknown") return "unknown";
  const { object: claim } = known.object || !mayPass ? known : await tenant.get(VOLUME_CLAIM, name, { from: "live" });
  if (!claim && mayPass && use.type !== "ephemeral") return "as it is";
  if (!claim) return notOnHost(use, `is not found in namespace ${name.namespace}`);
  if (!mayUse(pod, use, claim)) return notOnHost(use, "was not made for this pod: delete it, or rename the pod");

  const volumeName = claim.spec?.volumeName;
  const standIn = volumeName ? await tenant.get(PERSISTENT_VOLUME, { name: volumeName }, FROM_STATE) : undefined;
  if (standIn?.state === "unknown") return "unknown";
  if (standIn?.object) return recordedClaim(use, claim, standIn.object, context);
  if (mayPass && !(await isServed(claim, context))) return "as it is";
  if (!volumeName) return notOnHost(use, await whyUnbound(claim, context));
  const fix = `run the pod where that is, or make a claim of a class that ${link.host} lends`;
  return notOnHost(use, `is bound to the volume ${volumeName}, which is not on ${link.host}: ${fix}`);
}

/** A pod mounts only the host claim that its claim's stand-in records. */
async function recordedClaim(
  use: ClaimUse,
  claim: VolumeClaim,
  standIn: PersistentVolume,
  { link, host }: LinkContext,
): Promise<Resolved> {
  const record = recordedIn(standIn);
  const isBound = standIn.spec?.claimRef?.uid === claim.metadata.uid && standIn.status?.phase === "Bound";
  if (record?.host !== link.host || !isBound) {
    return notOnHost(use, `asks for the volume ${standIn.metadata.name}, which is not bound to it: its Events say why`);
  }
  if (record.namespace !== claim.metadata.namespace) {
    return notOnHost(use, `has a volume that only namespace ${record.namespace} can mount: bind it to a claim there`);
  }
  const { state, object: hostClaim } = await host.get(VOLUME_CLAIM, record, FROM_STATE);
  if (state === "unknown") return "unknown";
  const lost = whyLost(standIn, hostClaim, link.host);
  if (hostClaim && !lost) return { claim, standIn, hostClaim };
  return new Refusal(REASON.volumeLost, `claim ${use.claimName}: ${lost}`);
}

/** A claim of a class that this host does not serve gets no node from a preset `nodeName`, and so no Event. */
async function whyUnbound(claim: VolumeClaim, context: LinkContext): Promise<string> {
  const { link } = context;
  const name = classNameOf(claim);
  if (!name || (await servedClassOf(claim, context, FROM_STATE))) {
    return `has no volume on ${link.host} yet: its Events say why`;
  }
  return `is of class ${name}, which ${link.host} does not serve: use one that it lends, or the link's storage.standFor`;
}

/** Whether the claim's class is podferry's, or stood for. A class may be gone, or newer than what the bus has. */
async function isServed(claim: VolumeClaim, { link, tenant }: LinkContext): Promise<boolean> {
  const name = classNameOf(claim);
  const isOurs = claim.metadata.annotations?.[STORAGE_PROVISIONER] === PROVISIONER;
  if (isOurs || isVolumeName(claim.spec?.volumeName) || standingFor(name, link) !== undefined) return true;
  return Boolean(name && (await tenant.get(STORAGE_CLASS, { name }, { from: "live" })).object);
}

function notOnHost({ claimName }: ClaimUse, why: string): Refusal {
  return new Refusal(REASON.volumeNotOnHost, `claim ${claimName} ${why}`);
}
