import { isDnsLabel, isDnsSubdomain } from "./name-syntax.ts";
import {
  isAmong,
  type Kind,
  NODE,
  type ObjectName,
  PERSISTENT_VOLUME,
  STORAGE_CLASS,
  VOLUME_CLAIM,
} from "./objects.ts";

/** English's regular plural, which every built-in kind has, and nearly every custom one. */
export function guessPlural({ kind }: Kind): string {
  const name = kind.toLowerCase();
  if (name.endsWith("endpoints")) return name;
  if (/(s|x|z|ch|sh)$/.test(name)) return `${name}es`;
  return /[^aeiou]y$/.test(name) ? `${name.slice(0, -1)}ies` : `${name}s`;
}

export function groupOf({ apiVersion }: Kind): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

const OWN_GROUPS = new Set(
  [
    "admissionregistration",
    "apiextensions",
    "apiregistration",
    "certificates",
    "coordination",
    "discovery",
    "events",
    "flowcontrol.apiserver",
    "networking",
    "node",
    "rbac.authorization",
    "resource",
    "scheduling",
    "storage",
  ].map((name) => `${name}.k8s.io`),
);

/** Whether a CustomResourceDefinition may be what defines the kind. */
export function isCustomKind(kind: Kind): boolean {
  return groupOf(kind).includes(".") && !OWN_GROUPS.has(groupOf(kind));
}

/** Fields that name one of these, such as a pod's `claimName`, may hold any text: an API server does not check them. */
const NAMED_AS_SUBDOMAINS: Kind[] = [NODE, PERSISTENT_VOLUME, STORAGE_CLASS, VOLUME_CLAIM];

/** False where an API server is known to refuse the name, which then need not be put in a subject or a path. */
export function canExist(kind: Kind, { namespace, name }: ObjectName): boolean {
  if (!isAmong(NAMED_AS_SUBDOMAINS, kind)) return true;
  return isDnsSubdomain(name) && (!namespace || isDnsLabel(namespace));
}
