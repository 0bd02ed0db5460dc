// Which of podferry's own writes an admission webhook is asked about.
import { type KubeObject, type LabelSelector, type Labels, matchesLabelSelector } from "../../../shared/k8s/mod.ts";
import type { Permission } from "../rbac/mod.ts";

interface Rule {
  operations?: string[];
  apiGroups?: string[];
  resources?: string[];
  scope?: "Cluster" | "Namespaced" | "*";
}

export interface Webhook {
  name: string;
  clientConfig: { service?: { namespace: string; name: string; port?: number } };
  failurePolicy?: "Fail" | "Ignore";
  rules?: Rule[];
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
  matchConditions?: { expression: string }[];
}

/** What podferry writes in a tenant, and as whom. */
export interface Writes {
  permissions: Permission[];
  user: string;
  /** The tenant's namespaces. */
  namespaces: (Pick<KubeObject["metadata"], "name" | "labels"> & { isLent: boolean })[];
  /** By resource: the labels of the objects that it writes now. */
  labels: Record<string, (Labels | undefined)[]>;
}

const OPERATIONS: Record<string, string> = { create: "CREATE", update: "UPDATE", patch: "UPDATE", delete: "DELETE" };
const CLUSTER_SCOPED = [
  "certificatesigningrequests",
  "customresourcedefinitions",
  "ingressclasses",
  "nodes",
  "persistentvolumes",
  "storageclasses",
  "subjectaccessreviews",
  "tokenreviews",
];

/** The resources, such as `pods/status`, that podferry cannot write while this webhook does not answer. */
export function blockedWrites(webhook: Webhook, writes: Writes): string[] {
  if (webhook.failurePolicy === "Ignore") return [];
  // CEL is not evaluated here. A condition that names podferry's user is taken to leave it out.
  const user = [`"${writes.user}"`, `'${writes.user}'`];
  if (webhook.matchConditions?.some(({ expression }) => user.some((name) => expression.includes(name)))) return [];
  const blocked = writes.permissions.filter(
    (permission) =>
      webhook.rules?.some((rule) => ruleCovers(rule, permission)) &&
      selectsNamespace(webhook, permission, writes) &&
      selectsObject(webhook, permission, writes),
  );
  return [...new Set(blocked.map(({ resource }) => resource))];
}

function ruleCovers(rule: Rule, permission: Permission): boolean {
  const { operations = [], apiGroups = [], resources = [], scope = "*" } = rule;
  const [resource = "", subresource = ""] = permission.resource.split("/");
  const fits = (pattern: string, value: string): boolean => pattern === "*" || pattern === value;
  const written = permission.verbs.flatMap((verb) => OPERATIONS[verb] ?? []);
  return (
    written.some((operation) => operations.some((pattern) => fits(pattern, operation))) &&
    apiGroups.some((pattern) => fits(pattern, permission.group)) &&
    fits(scope, isClusterScoped(permission) ? "Cluster" : "Namespaced") &&
    resources.some((pattern) => {
      const [main = "", sub = ""] = pattern.split("/");
      return fits(main, resource) && fits(sub, subresource);
    })
  );
}

/** A namespace selector never leaves out a cluster-scoped object. */
function selectsNamespace(
  { namespaceSelector = {} }: Webhook,
  permission: Permission,
  { namespaces }: Writes,
): boolean {
  if (isClusterScoped(permission)) return true;
  return namespaces
    .filter(({ name, isLent }) => (permission.namespace ? name === permission.namespace : isLent))
    .some(({ labels }) => matchesLabelSelector(namespaceSelector, labels));
}

function selectsObject({ objectSelector = {} }: Webhook, permission: Permission, { labels }: Writes): boolean {
  const known = labels[mainResourceOf(permission)] ?? [];
  return (known.length > 0 ? known : [undefined]).some((each) => matchesLabelSelector(objectSelector, each));
}

function isClusterScoped(permission: Permission): boolean {
  return CLUSTER_SCOPED.includes(mainResourceOf(permission));
}

function mainResourceOf({ resource }: Permission): string {
  return resource.split("/")[0] ?? resource;
}
