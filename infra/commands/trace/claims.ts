// A pod's claims: how far each has come, as the clusters show it now.
import { messageOf } from "../../../shared/diagnostics/mod.ts";
import {
  claimUsesOf,
  classNameOf,
  isDnsSubdomain,
  keyOf,
  NAMESPACE,
  type Namespace,
  type ObjectName,
  PERSISTENT_VOLUME,
  type PersistentVolume,
  type Pod,
  STORAGE_CLASS,
  selectedNodeOf,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "../../../shared/k8s/mod.ts";
import {
  coversNamespace,
  hostNamespace,
  type LinkConfig,
  MOST_CLAIMS_OF_A_POD,
  recordedIn,
  volumeNameFor,
  whyLost,
} from "../../../shared/policy/mod.ts";
import { type Scope, sizeOf, withTimeout } from "../inspect/mod.ts";

export interface ClaimTrace {
  name: string;
  uid?: string;
  /** The name of its host claim and its stand-in. */
  volumeName?: string;
  /** By cluster. */
  now: Record<string, string>;
  waitingFor?: string;
}

/** A host claim, on the host that has it. */
interface OnHost {
  host: string;
  hostClaim: VolumeClaim;
}

/** Only the links with storage are looked at, since the credentials of others need not reach claims. */
export function traceClaims(scope: Scope, tenant: string, pod: Pod | undefined): Promise<ClaimTrace[]> {
  const links = scope.links.filter((link) => link.tenant === tenant && link.storage);
  const uses = pod && links.length > 0 ? claimUsesOf(pod).slice(0, MOST_CLAIMS_OF_A_POD) : [];
  const names = new Set(uses.map(({ claimName }) => claimName));
  const namespace = pod?.metadata.namespace ?? "";
  let home: Promise<Namespace | undefined> | undefined;
  const readHome = (): Promise<Namespace | undefined> => {
    home ??= scope.client(tenant).get(NAMESPACE, { name: namespace }, withTimeout());
    return home;
  };
  return Promise.all(
    [...names].map((name) =>
      traceClaim(scope, links, { namespace, name }, readHome).catch((error) => ({
        name,
        now: { [tenant]: `unknown: ${messageOf(error)}` },
      })),
    ),
  );
}

async function traceClaim(
  scope: Scope,
  links: LinkConfig[],
  claimName: Required<ObjectName>,
  readHome: () => Promise<Namespace | undefined>,
): Promise<ClaimTrace> {
  const { tenant } = links[0] as LinkConfig;
  const { namespace, name } = claimName;
  const client = scope.client(tenant);
  const claim = isDnsSubdomain(name) && (await client.get(VOLUME_CLAIM, claimName, withTimeout()));
  if (!claim) return { name, now: { [tenant]: "no such claim" }, waitingFor: `the claim ${name} to be made` };
  const { uid } = claim.metadata;
  const volumeName = claim.spec?.volumeName || volumeNameFor(claim);
  const standIn = await client.get(PERSISTENT_VOLUME, { name: volumeName }, withTimeout());
  const record = standIn && recordedIn(standIn);
  const hosts = links.map(({ host }) => host).filter((host) => scope.sees(host) && host === (record?.host ?? host));
  const onHostName = { namespace: hostNamespace(tenant, record?.namespace ?? namespace), name: volumeName };
  const found = await Promise.all(hosts.map((host) => scope.client(host).get(VOLUME_CLAIM, onHostName, withTimeout())));
  const onHosts = found.flatMap((hostClaim, at) => (hostClaim ? [{ host: hosts[at] as string, hostClaim }] : []));

  const now = {
    [tenant]: describeClaim(claim),
    ...(record && hosts.length > 0 && { [record.host]: "no host claim" }),
    ...Object.fromEntries(onHosts.map(({ host, hostClaim }) => [host, describeHostClaim(hostClaim)])),
  };
  const lost = record && hosts.length > 0 && whyLost(standIn, onHosts[0]?.hostClaim, record.host);
  if (lost) return { name, uid, volumeName, now, waitingFor: `the claim ${name}: ${lost}` };
  if (claim.status?.phase === "Bound") return { name, uid, volumeName, now };
  const className = classNameOf(claim) ?? "";
  const hasClass = isDnsSubdomain(className) && (await client.get(STORAGE_CLASS, { name: className }, withTimeout()));
  const home = await readHome();
  const why =
    (!hasClass && `${tenant} has no class for it`) ||
    (!links.some((link) => coversNamespace(link, home)) && "its namespace is outside pods.namespaces") ||
    awaitedBy(claim, standIn, onHosts[0]);
  return { name, uid, volumeName, now, waitingFor: `the claim ${name}: ${why}` };
}

export function describeClaim(claim: VolumeClaim): string {
  const { metadata, spec, status } = claim;
  const selected = selectedNodeOf(claim);
  const words = [
    status?.phase ?? "Pending",
    metadata.deletionTimestamp && "terminating",
    `${sizeOf(claim)} of ${classNameOf(claim) || "no class"}`,
    spec?.volumeName ? `volume ${spec.volumeName}` : selected && `for ${selected}`,
  ];
  return words.filter(Boolean).join(", ");
}

function describeHostClaim(hostClaim: VolumeClaim): string {
  return `${describeClaim(hostClaim)}, as ${keyOf(hostClaim.metadata)}`;
}

function awaitedBy(claim: VolumeClaim, standIn: PersistentVolume | undefined, onHost: OnHost | undefined): string {
  if (standIn || claim.spec?.volumeName) return "the tenant is to bind it to its volume";
  if (onHost?.hostClaim.status?.phase === "Bound") return "claim-bind is to make its stand-in";
  if (onHost) return `${onHost.host}'s provisioner is to make its volume`;
  return selectedNodeOf(claim) ? "claim-forward is to make its host claim" : "no node is selected for it";
}
