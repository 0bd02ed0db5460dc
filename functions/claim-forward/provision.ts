// An unbound claim whose selected node is a mirror gets a host claim.
import { type Fenced, isLent, LABEL, type LinkContext, NODE, type Outcome, Refusal, untilWatched } from "podferry";
import {
  classNameOf,
  PERSISTENT_VOLUME,
  SELECTED_NODE,
  STORAGE_PROVISIONER,
  selectedNodeOf,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "podferry/k8s";
import {
  ANNOTATION,
  isMirrorOf,
  nodeNamedBy,
  REASON,
  sourceOfHostClaim,
  TIMERS,
  type VolumeView,
  volumeNameFor,
} from "podferry/policy";
import { hostDataSource } from "./data-source.ts";
import { hostClassOf, refuseImmediate } from "./host-class.ts";
import { checkLent } from "./refusals.ts";
import { showVolume } from "./volume-view.ts";

export async function provision(claim: VolumeClaim, view: Fenced<VolumeView>, context: LinkContext): Promise<Outcome> {
  const { link, tenant, host } = context;
  const name = volumeNameFor(claim);
  const { state, object: hostClaim } = await host.get(VOLUME_CLAIM, { namespace: claim.metadata.namespace, name });
  const standIn = await tenant.get(PERSISTENT_VOLUME, { name });
  // With a stand-in the claim is as good as bound, so a host claim that is missing has been lost.
  if (state === "unknown" || standIn.state !== "deleted") return undefined;
  if (!hostClaim) return claim.metadata.deletionTimestamp ? undefined : create(claim, context);
  if (sourceOfHostClaim(hostClaim)) return showVolume(claim, hostClaim, view, context);
  throw new Refusal(REASON.notOurs, `${link.host} has a claim called ${name} that podferry did not make`);
}

async function create(claim: VolumeClaim, context: LinkContext): Promise<Outcome> {
  const { link, tenant, host, target } = context;
  const { namespace, name, uid = "", annotations = {} } = claim.metadata;
  const className = classNameOf(claim);
  // Until the tenant's controller names a provisioner, it may still find the claim a volume that exists.
  if (!className || annotations[STORAGE_PROVISIONER] === undefined) return undefined;
  const selected = selectedNodeOf(claim);
  if (!selected) return refuseImmediate(className, context);
  const { object: mirror } = await tenant.get(NODE, { name: selected });
  // A mirror may reach the bus after the claim that selects it, and its event wakes no claim.
  if (!mirror) return { againInMs: TIMERS.unboundClaimRecheckMs };
  if (!isMirrorOf(link, mirror)) return undefined;

  const storageClassName = await hostClassOf(claim, className, context);
  if (!(await checkLent(storageClassName, context))) return { waitingFor: `the list of ${link.host}'s classes` };
  const node = await lentNode(selected, context);
  if (!node) return undefined;
  const dataSource = await hostDataSource(claim, context);
  const { accessModes, volumeMode, resources } = claim.spec ?? {};
  const metadata = {
    namespace,
    name: volumeNameFor(claim),
    labels: { [LABEL.tenantUid]: uid },
    annotations: { [SELECTED_NODE]: node, [ANNOTATION.node]: node, [ANNOTATION.sourceName]: name },
  };
  const requests = { storage: resources?.requests?.storage ?? "" };
  const spec = { storageClassName, accessModes, volumeMode, resources: { requests }, dataSource };
  await target.create({ ...VOLUME_CLAIM, metadata, spec });
  return untilWatched(host, VOLUME_CLAIM, [metadata]);
}

/** A tenant can forge a mirror, so the host checks the node itself. Unset while the host's nodes are not known. */
async function lentNode(mirror: string, { link, host }: LinkContext): Promise<string | undefined> {
  const name = nodeNamedBy(link, mirror);
  const { state, object: node } = await host.get(NODE, { name: name ?? mirror });
  if (state === "unknown") return undefined;
  if (node && name && (await isLent(node, link, host))) return name;
  throw new Refusal(REASON.nodeNotLent, `${link.host} lends ${link.tenant} no node for ${mirror}: select another`);
}
