import { type LinkConfig, type Pod, Refusal } from "podferry";
import type { Container, PodSpec, Projection, Volume } from "podferry/k8s";
import { nameOnHost, REASON, tokenKey, tokenSecretName } from "podferry/policy";
import { withTenantFields } from "./downward.ts";

/** These reach nothing of the host's but what podferry puts there for the tenant. */
const HARMLESS = ["emptyDir", "configMap", "secret", "downwardAPI", "image", "projected"];
const CLAIMS = ["persistentVolumeClaim", "ephemeral"];
const HARMLESS_PROJECTIONS = ["configMap", "secret", "downwardAPI", "serviceAccountToken", "clusterTrustBundle"];
/** A PodCertificateRequest names the pod's UID, and is signed with a key that only the host's kubelet has. */
const NO_POD_CERTIFICATE =
  "which the tenant cannot issue for a key that stays on a host's node: mount a Secret instead";

/** Checks against an allow list, so that a volume type which Kubernetes adds later is refused until a link names it. */
export function refuseHostStorage({ volumes = [], resourceClaims = [] }: PodSpec, link: LinkConfig): void {
  const { pods, storage } = link;
  const allowed = [
    ...HARMLESS,
    ...pods.volumes,
    ...(pods.security === "privileged" ? ["hostPath"] : []),
    ...(storage ? CLAIMS : []),
  ];
  for (const { name, ...source } of volumes) {
    const refusal = (why: string): Refusal => new Refusal(REASON.volumeNotAllowed, `volume ${name} ${why}`);
    const type = Object.keys(source).find((each) => !allowed.includes(each));
    if (type) throw refusal(`is of type ${type}, which is allowed only where the link's ${settingFor(type)}`);
    const projection = source.projected?.sources
      ?.flatMap(Object.keys)
      .find((each) => !HARMLESS_PROJECTIONS.includes(each));
    if (projection === "podCertificate") throw refusal(`projects a podCertificate, ${NO_POD_CERTIFICATE}`);
    if (projection) throw refusal(`projects a ${projection}, which would be the host's and not the tenant's`);
  }
  const [claim] = resourceClaims;
  if (claim)
    throw new Refusal(
      REASON.claimNotAllowed,
      `resource claim ${claim.name} cannot be carried to a host: resourceClaims are not supported`,
    );
}

function settingFor(type: string): string {
  if (type === "hostPath") return "pods.security is privileged";
  return `${CLAIMS.includes(type) ? "storage is on at both sites, or its " : ""}pods.volumes lists that type`;
}

/** The volume with the tenant's contents. Its tokens and trust bundles come from a Secret that token-issue keeps. */
export function hostVolume(volume: Volume, { metadata, spec }: Pod): Volume {
  const { projected } = volume;
  if (!projected) return withTenantContents(volume);
  const sources = projected.sources?.map((source, index): Projection => {
    const { serviceAccountToken, clusterTrustBundle, ...rest } = source;
    const file = serviceAccountToken ?? clusterTrustBundle;
    if (!file) return withTenantContents(source);
    const items = [{ key: tokenKey(volume, index), path: file.path, ...tokenMode(spec) }];
    return withTenantContents({ ...rest, secret: { name: tokenSecretName(metadata.uid ?? ""), items } });
  });
  return { ...volume, projected: { ...projected, sources } };
}

/**
 * A kubelet gives a token the mode 0600, whatever the volume's, if the pod has an `fsGroup` or all of its containers
 * name the same user. It then lets that group read the file, as it does a Secret's, or makes that user its owner. A
 * Secret's file stays root's, so another user can read it only if all can.
 */
function tokenMode({ securityContext, initContainers = [], containers }: PodSpec): { mode?: number } {
  if (securityContext?.fsGroup !== undefined) return { mode: 0o600 };
  const userOf = (container: Container) => container.securityContext?.runAsUser ?? securityContext?.runAsUser;
  const [user, ...others] = new Set([...initContainers, ...containers].map(userOf));
  return user && others.length === 0 ? { mode: 0o644 } : {};
}

function withTenantContents<T extends Volume | Projection>(source: T): T {
  const { configMap, downwardAPI } = source;
  return {
    ...source,
    ...(configMap && { configMap: onHost(configMap) }),
    ...(downwardAPI && { downwardAPI: { ...downwardAPI, items: downwardAPI.items?.map(withTenantFields) } }),
  };
}

export function onHost<T extends { name?: string }>(configMap: T): T {
  return { ...configMap, name: nameOnHost({ kind: "ConfigMap", name: configMap.name ?? "" }) };
}
