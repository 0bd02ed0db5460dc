import {
  allContainers,
  CONFIG_MAP,
  type Container,
  isDnsSubdomain,
  type Kind,
  type PodSpec,
  SECRET,
  type Volume,
} from "../k8s/mod.ts";
import { CONFIG_USES, type ConfigUse, type Reference } from "../protocol/mod.ts";
import type { LinkConfig } from "./link.ts";
import { ALIAS_PREFIX, PLATFORM_CONFIG_MAPS } from "./names.ts";

export type ConfigKind = "ConfigMap" | "Secret";

export const CONFIG_KINDS = { ConfigMap: CONFIG_MAP, Secret: SECRET } satisfies Record<ConfigKind, Kind>;

/** How many ConfigMaps and Secrets one pod may name. */
export const MOST_CONFIGS = 2000;

/** How many of them it may do without. Each costs the host an empty copy while the tenant lacks it. */
const MOST_OPTIONAL_CONFIGS = 100;

export interface ConfigName {
  kind: ConfigKind;
  name: string;
}

export interface NamedConfig extends ConfigName {
  /** Nothing of the pod can start without it. */
  essential: boolean;
  /** Never empty. */
  uses: ConfigUse[];
}

/** When a kubelet insists on an object: before the first container starts, before a later one does, or never. */
type Due = "first" | "later" | "never";

interface Source {
  name?: string;
  optional?: boolean;
}

type Mention = [ConfigKind, Source | undefined, Due, takes?: "one key"];

/** Each ConfigMap and Secret that a pod names, once. It stops at the first one past `MOST_CONFIGS`. */
export function namedConfigs(spec: PodSpec): NamedConfig[] {
  const found = new Map<string, ConfigName & { mentions: Mention[] }>();
  for (const [kind, source, due, takes] of mentionsIn(spec)) {
    const name = source?.name;
    if (typeof name !== "string" || name === "") continue;
    const config = found.get(`${kind}/${name}`) ?? { kind, name, mentions: [] };
    config.mentions.push([kind, source, source?.optional ? "never" : due, takes]);
    found.set(`${kind}/${name}`, config);
    if (found.size > MOST_CONFIGS) break;
  }
  return [...found.values()].map(({ mentions, ...config }) => {
    const fitsAlias = (): boolean => canExist({ ...config, name: aliasOf(config) });
    const essential = mentions.some(
      ([, , due, takes]) => due === "first" || (due === "later" && !takes && !fitsAlias()),
    );
    const uses = mentions.flatMap((mention) => usesOf(mention, essential));
    return { ...config, essential, uses: CONFIG_USES.filter((use) => uses.includes(use)) };
  });
}

export function whyTooMany(configs: NamedConfig[]): string | undefined {
  if (configs.length > MOST_CONFIGS) {
    return `the pod names more than ${MOST_CONFIGS} ConfigMaps and Secrets, which is the limit: merge some of them`;
  }
  const optional = configs.filter(({ essential, uses }) => !essential && uses.includes("reserved")).length;
  if (optional <= MOST_OPTIONAL_CONFIGS) return undefined;
  return `the pod names ${optional} ConfigMaps and Secrets that it can start without, and the limit is ${MOST_OPTIONAL_CONFIGS}: merge or require some`;
}

function usesOf([, , due, takes]: Mention, essential: boolean): ConfigUse[] {
  if (due === "never") return ["reserved"];
  if (takes === "one key") return essential ? ["keyed"] : ["keyed", "reserved"];
  return essential ? ["required"] : ["required", "aliased"];
}

/** Ephemeral containers come last, so that adding one never pushes another name past the limit. */
function* mentionsIn(spec: PodSpec): Iterable<Mention> {
  const { initContainers = [], containers, ephemeralContainers = [] } = spec;
  const mounted = volumesUsedBy([...initContainers, ...containers]);
  for (const volume of spec.volumes ?? [])
    yield* mentionsInVolume(volume, mounted.has(volume.name) ? "first" : "never");
  for (const secret of spec.imagePullSecrets ?? []) yield ["Secret", secret, "never"];
  // A kubelet resolves variables as it starts each container, so an init container may make what a later one needs.
  const firstCount = initContainers.length > 0 ? 1 : containers.length;
  const lastingCount = allContainers(spec).length - ephemeralContainers.length;
  for (const [index, { env = [], envFrom = [] }] of allContainers(spec).entries()) {
    const due = index < firstCount ? "first" : index >= lastingCount ? "never" : "later";
    for (const { configMapRef, secretRef } of envFrom) {
      yield ["ConfigMap", configMapRef, due];
      yield ["Secret", secretRef, due];
    }
    for (const { valueFrom } of env) {
      yield ["ConfigMap", valueFrom?.configMapKeyRef, due, "one key"];
      yield ["Secret", valueFrom?.secretKeyRef, due, "one key"];
    }
  }
}

function* mentionsInVolume(volume: Volume, due: Due): Iterable<Mention> {
  yield ["ConfigMap", volume.configMap, due];
  yield ["Secret", { name: volume.secret?.secretName, optional: volume.secret?.optional }, due];
  for (const { configMap, secret } of volume.projected?.sources ?? []) {
    yield ["ConfigMap", configMap, due];
    yield ["Secret", secret, due];
  }
  for (const name of driverSecrets(volume)) yield ["Secret", { name }, due];
}

/** A kubelet sets up no other volume. A pod's own patch may have put anything in the place of these lists. */
export function volumesUsedBy(containers: Container[]): Set<string | undefined> {
  const uses = containers.flatMap(({ volumeMounts, volumeDevices }) => [volumeMounts, volumeDevices].flat());
  return new Set(uses.map((use) => use?.name));
}

/** The credentials of the volume types that only `pods.volumes` allows. */
function driverSecrets({ csi, azureFile, ...others }: Volume): (string | undefined)[] {
  const sources = Object.values(others) as ({ secretRef?: { name?: string } } | undefined)[];
  return [csi?.nodePublishSecretRef?.name, azureFile?.secretName, ...sources.map((source) => source?.secretRef?.name)];
}

/**
 * Whether an object can have this name. An API server does not validate the name in a volume, so a pod may well name
 * `other-namespace/login`.
 */
export function canExist({ name }: ConfigName): boolean {
  return isDnsSubdomain(name);
}

/** A little more than `canExist`: a host of the first release also waits for the Reference of a name such as `login-`. */
export function hasReference({ name }: ConfigName): boolean {
  return name.length <= 253 && /^[a-z0-9][a-z0-9.-]*$/.test(name);
}

/** The object as a message names it, such as `Secret login`. A name that is too long to exist is cut short. */
export function describeConfig({ kind, name }: ConfigName): string {
  return name.length <= 253 ? `${kind} ${name}` : `${kind} ${name.slice(0, 40)}… (${name.length} characters)`;
}

/** The name of the Reference for a ConfigMap or Secret, such as `secret.login`. */
export function referenceName({ kind, name }: ConfigName): string {
  return `${kind.toLowerCase()}.${name}`;
}

export function parseReferenceName(text: string): ConfigName {
  return { kind: text.startsWith("secret.") ? "Secret" : "ConfigMap", name: text.slice(text.indexOf(".") + 1) };
}

/** The name of a ConfigMap's or Secret's copy. It differs only for those that a platform puts in every namespace. */
export function nameOnHost({ kind, name }: ConfigName): string {
  return (kind === "ConfigMap" && PLATFORM_CONFIG_MAPS.get(name)) || name;
}

/** The name of the second copy that an `aliased` use reads. See `ConfigUse`. */
export function aliasOf({ name }: ConfigName): string {
  return ALIAS_PREFIX + name;
}

/** The name of a copy's original. */
export function nameInTenant({ kind, name }: ConfigName): string {
  if (name.startsWith(ALIAS_PREFIX)) return name.slice(ALIAS_PREFIX.length);
  return (kind === "ConfigMap" && [...PLATFORM_CONFIG_MAPS].find(([, onHost]) => onHost === name)?.[0]) || name;
}

/** Whether the name is, on the host, that of another object's copy. */
export function isReservedName(config: ConfigName): boolean {
  return nameInTenant(config) !== config.name;
}

/** The host's config decides whether pods' own patches apply, and a tenant's bridge does not know it. */
export function usesInEffect({ uses }: Reference, { pods }: LinkConfig): ConfigUse[] | undefined {
  return uses?.[pods.patchAnnotation ? "patched" : "unpatched"];
}
