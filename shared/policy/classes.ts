// Which storage classes a link lends, and what a tenant's class means on its host.
import {
  defaultClassOf,
  HOSTNAME,
  hasProvisioner,
  isKind,
  type KubeObject,
  STORAGE_CLASS,
  type StorageClass,
  type TopologyTerm,
} from "../k8s/mod.ts";
import { ANNOTATION, LABEL, type LentClass, PROVISIONER } from "../protocol/mod.ts";
import { isLentLabel } from "./lending.ts";
import type { LinkConfig } from "./link.ts";
import { shortened } from "./names.ts";

export function hasStorage({ storage }: LinkConfig): boolean {
  return storage !== undefined;
}

/** What the link lends, of all the host's classes. */
export function lentClassesOf(link: LinkConfig, all: StorageClass[]): LentClass[] {
  const byDefault = defaultClassOf(all)?.metadata.name;
  const names = link.storage?.classes ?? [byDefault];
  return all
    .filter((each) => names.includes(each.metadata.name) && whyNotLendable(each) === undefined)
    .map(({ metadata: { name }, reclaimPolicy = "Delete", allowVolumeExpansion = false, allowedTopologies = [] }) => ({
      name,
      reclaimPolicy,
      allowVolumeExpansion,
      isDefault: name === byDefault,
      topologies: allowedTopologies.map((term) => inMirrorLabels(term, link)),
    }))
    .sort((one, other) => (one.name < other.name ? -1 : 1));
}

export function whyNotLendable(hostClass: StorageClass): string | undefined {
  if (!hasProvisioner(hostClass)) return "has no provisioner";
  return hostClass.provisioner === PROVISIONER ? "is itself lent by another cluster" : undefined;
}

/** The mirror's label that has the value of a host node's, if the host tells it. */
export function mirrorLabelFor(key: string, link: LinkConfig): string | undefined {
  if (!isLentLabel(link, key)) return undefined;
  return key === HOSTNAME ? LABEL.hostname : key;
}

/** What mirrors cannot say is left out, so the tenant's scheduler may select a wrong node. `check` warns of that. */
function inMirrorLabels({ matchLabelExpressions = [] }: TopologyTerm, link: LinkConfig): TopologyTerm {
  return {
    matchLabelExpressions: matchLabelExpressions.flatMap(({ key, values }) => {
      const onMirror = mirrorLabelFor(key, link);
      return onMirror ? [{ key: onMirror, values }] : [];
    }),
  };
}

/** The host's class that `storage.standFor` names for a class of the tenant's own. */
export function standingFor(className: string | undefined, { storage }: LinkConfig): string | undefined {
  const { standFor = {} } = storage ?? {};
  return className !== undefined && Object.hasOwn(standFor, className) ? standFor[className] : undefined;
}

/** Whether podferry provisions for a tenant's class. A link is told of no other. */
export function isServedClass(object: KubeObject, link: LinkConfig): boolean {
  if (!isKind(STORAGE_CLASS, object)) return false;
  return object.provisioner === PROVISIONER || standingFor(object.metadata.name, link) !== undefined;
}

/** The name of the host's class that a tenant's class asks for. Unset if it is not for this link's host. */
export function hostClassFor(tenantClass: StorageClass, link: LinkConfig): string | undefined {
  const { name, annotations } = tenantClass.metadata;
  if (tenantClass.provisioner !== PROVISIONER) return standingFor(name, link);
  const hosts = hostsOf(tenantClass);
  return hosts.length === 0 || hosts.includes(link.host) ? (annotations?.[ANNOTATION.sourceName] ?? name) : undefined;
}

export function hostOfTerm({ matchLabelExpressions }: TopologyTerm): string | undefined {
  return matchLabelExpressions?.find(({ key }) => key === LABEL.host)?.values[0];
}

/** The hosts that lend a tenant's class. The first decides whether it expands, and whether it is the default. */
export function hostsOf({ allowedTopologies = [] }: StorageClass): string[] {
  return [...new Set(allowedTopologies.flatMap((term) => hostOfTerm(term) ?? []))];
}

/** The name under which a host's class appears where its own is taken. */
export function classAlias(host: string, className: string): string {
  return shortened(`${host}-${className}`, 253);
}

/** If podferry made a tenant's class: its name on the hosts. A user's copy of one has another name, and is the user's. */
export function lentNameOf(tenantClass: StorageClass): string | undefined {
  const { name, annotations } = tenantClass.metadata;
  const source = annotations?.[ANNOTATION.sourceName];
  if (tenantClass.provisioner !== PROVISIONER || source === undefined) return undefined;
  const isMade = name === source || hostsOf(tenantClass).some((host) => name === classAlias(host, source));
  return isMade ? source : undefined;
}

/** Whether podferry made a tenant's class, and this host is among those that lend it. */
export function isLentBy(tenantClass: StorageClass, host: string): boolean {
  return lentNameOf(tenantClass) !== undefined && hostsOf(tenantClass).includes(host);
}

/** The terms that a class keeps when a host leaves it. A class with none must go, since it would allow every node. */
export function termsWithout({ allowedTopologies = [] }: StorageClass, host: string): TopologyTerm[] {
  return allowedTopologies.filter((term) => (hostOfTerm(term) ?? host) !== host);
}
