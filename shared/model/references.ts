import { ROOT_CA } from "./names.ts";
import { CONFIG_MAP, type Kind, type PodSpec, type Projection, SECRET, type Volume } from "./objects.ts";
import { allContainers } from "./pod-state.ts";

export type ConfigKind = "ConfigMap" | "Secret";

export const CONFIG_KINDS = { ConfigMap: CONFIG_MAP, Secret: SECRET } satisfies Record<ConfigKind, Kind>;

export interface ConfigName {
  kind: ConfigKind;
  name: string;
}

export interface NamedConfig extends ConfigName {
  /** Nothing of the pod can start without it. */
  essential: boolean;
}

/** Each ConfigMap and Secret that a pod names, once. */
export function namedConfigs(spec: PodSpec): NamedConfig[] {
  const found = new Map<string, NamedConfig>();
  const add = (kind: ConfigKind, name: string | undefined, essential: boolean): void => {
    if (name && (essential || !found.has(`${kind}/${name}`))) found.set(`${kind}/${name}`, { kind, name, essential });
  };
  const addSource = (kind: ConfigKind, source: { name?: string; optional?: boolean } | undefined, first = true): void =>
    add(kind, source?.name, first && !source?.optional);

  for (const volume of spec.volumes ?? []) {
    addSource("ConfigMap", volume.configMap);
    add("Secret", volume.secret?.secretName, !volume.secret?.optional);
    for (const { configMap, secret } of volume.projected?.sources ?? []) {
      addSource("ConfigMap", configMap);
      addSource("Secret", secret);
    }
    for (const name of driverSecrets(volume)) add("Secret", name, true);
  }
  // A kubelet resolves variables as it starts each container, so an init container may make what a later one needs.
  const first = spec.initContainers?.length ? spec.initContainers.slice(0, 1) : spec.containers;
  for (const container of allContainers(spec)) {
    const startsFirst = first.includes(container);
    for (const { configMapRef, secretRef } of container.envFrom ?? []) {
      addSource("ConfigMap", configMapRef, startsFirst);
      addSource("Secret", secretRef, startsFirst);
    }
    for (const { valueFrom } of container.env ?? []) {
      addSource("ConfigMap", valueFrom?.configMapKeyRef, startsFirst);
      addSource("Secret", valueFrom?.secretKeyRef, startsFirst);
    }
  }
  for (const { name } of spec.imagePullSecrets ?? []) add("Secret", name, false);
  return [...found.values()];
}

/** The credentials of the volume types that only `pods.volumes` allows. */
function driverSecrets({ csi, azureFile, ...others }: Volume): (string | undefined)[] {
  const sources = Object.values(others) as ({ secretRef?: { name?: string } } | undefined)[];
  return [csi?.nodePublishSecretRef?.name, azureFile?.secretName, ...sources.map((source) => source?.secretRef?.name)];
}

/** An API server does not validate the name in a volume, so a pod may well name `other-namespace/login`. */
export function canExist({ name }: ConfigName): boolean {
  return name.length <= 253 && /^[a-z0-9][a-z0-9.-]*$/.test(name);
}

/** The name of the Reference for a ConfigMap or Secret, such as `secret.login`. */
export function referenceName({ kind, name }: ConfigName): string {
  return `${kind.toLowerCase()}.${name}`;
}

export function parseReferenceName(text: string): ConfigName {
  return { kind: text.startsWith("secret.") ? "Secret" : "ConfigMap", name: text.slice(text.indexOf(".") + 1) };
}

export function nameOnHost({ kind, name }: ConfigName): string {
  return kind === "ConfigMap" && name === ROOT_CA.inTenant ? ROOT_CA.onHost : name;
}

export function nameInTenant({ kind, name }: ConfigName): string {
  return kind === "ConfigMap" && name === ROOT_CA.onHost ? ROOT_CA.inTenant : name;
}

export type TokenProjection = NonNullable<Projection["serviceAccountToken"]>;

/** The key of a token in its pod's token Secret. */
export function tokenKey(volume: Volume, sourceIndex: number): string {
  return `${volume.name}.${sourceIndex}`;
}

/** The tokens that a pod mounts, by `tokenKey`. */
export function tokenProjections({ volumes = [] }: PodSpec): Map<string, TokenProjection> {
  const projections = new Map<string, TokenProjection>();
  for (const volume of volumes) {
    for (const [index, { serviceAccountToken }] of (volume.projected?.sources ?? []).entries()) {
      if (serviceAccountToken) projections.set(tokenKey(volume, index), serviceAccountToken);
    }
  }
  return projections;
}

export interface IssuedToken {
  token: string;
  /** How long it lasts from when it was issued. */
  lifetimeSeconds: number;
}
