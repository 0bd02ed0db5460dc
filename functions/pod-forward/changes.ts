import type { Pod } from "podferry";
import { type Container, conditionsByType, readinessGatesOf, type Toleration } from "podferry/k8s";
import { isRefusedContainer } from "podferry/policy";
import { changeableFields, type Entries, fingerprint, type PodPatch } from "./record.ts";

/** One strategic merge patch of a host pod: the smallest unit that the host can accept or refuse by itself. */
export interface Change {
  patch: PodPatch;
  subresource?: "resize" | "ephemeralcontainers" | "status";
  /** The record's entries once it is made. */
  record?: Entries;
  /** The name of the ephemeral container that it adds. */
  adds?: string;
}

/** The list of a pod's spec that each container is in, by its name. */
type Lists = Map<string, "containers" | "initContainers">;

/** What it takes to bring a running host pod, whose record is given, to the `wanted` one. Removals come first. */
export function changesFor(hostPod: Pod, record: Entries, wanted: Pod, tenantPod: Pod): Change[] {
  const fields = changeableFields(wanted);
  const lists: Lists = new Map();
  for (const list of ["containers", "initContainers"] as const) {
    for (const { name } of hostPod.spec[list] ?? []) lists.set(name, list);
  }
  const changes: Change[] = [];
  for (const field of [...Object.keys(record).filter((each) => !fields.has(each)), ...fields.keys()]) {
    const value = fields.get(field);
    const entry = value === undefined ? undefined : fingerprint(value);
    const change = entry === record[field] ? undefined : changeOf(field, value, hostPod, lists);
    if (change) changes.push({ ...change, record: { [field]: entry } });
  }
  return [...changes, ...newEphemeralContainers(hostPod, wanted, tenantPod), ...readinessGates(hostPod, tenantPod)];
}

/** Joins changes to one subresource into a single change, by merging their mappings and concatenating their lists. */
export function together(changes: Change[]): Change {
  const patch: Record<string, Record<string, unknown>> = {};
  const record: Entries = {};
  for (const change of changes) {
    Object.assign(record, change.record);
    for (const [section, fields] of Object.entries(change.patch)) {
      patch[section] ??= {};
      for (const [field, value] of Object.entries(fields)) join(patch[section], field, value);
    }
  }
  return { patch, subresource: changes[0]?.subresource, record };
}

function join(section: Record<string, unknown>, field: string, value: unknown): void {
  const before = section[field];
  if (before === undefined) section[field] = structuredClone(value);
  else if (Array.isArray(before)) before.push(...(value as unknown[]));
  else Object.assign(before as object, value);
}

function changeOf(field: string, value: unknown, { spec }: Pod, lists: Lists): Change | undefined {
  const slash = field.indexOf("/");
  const part = field.slice(0, slash);
  const name = field.slice(slash + 1);
  if (part === "label" || part === "annotation")
    return { patch: { metadata: { [`${part}s`]: { [name]: value ?? null } } } };
  if (value === undefined) return undefined;
  if (part === "deadline") return { patch: { spec: { activeDeadlineSeconds: value } } };
  if (part === "tolerations")
    return { patch: { spec: { tolerations: joined(spec.tolerations ?? [], value as Toleration[]) } } };
  if (part === "resources" && !name) return { patch: { spec: { resources: value } }, subresource: "resize" };
  const list = lists.get(name);
  if (!list) return undefined;
  if (part === "image") return { patch: { spec: { [list]: [{ name, image: value }] } } };
  // A merge, so requests and limits that only the host has, as from a LimitRange, stay.
  return { patch: { spec: { [list]: [{ name, resources: value }] } }, subresource: "resize" };
}

/** Kubernetes lets an update add tolerations and change their `tolerationSeconds`, but not remove any. */
function joined(current: Toleration[], wanted: Toleration[]): Toleration[] {
  const untimed = ({ key, operator, value, effect }: Toleration): string =>
    JSON.stringify([key, operator, value, effect]);
  const timed = (toleration: Toleration): string => `${untimed(toleration)} ${toleration.tolerationSeconds}`;
  const currentIds = new Set(current.map(timed));
  const wantedIds = new Set(wanted.map(timed));
  const missing = wanted.filter((each) => !currentIds.has(timed(each)));
  const retimed = new Map(missing.map((each) => [untimed(each), each]));
  const updated = current.map((each) => (wantedIds.has(timed(each)) ? each : (retimed.get(untimed(each)) ?? each)));
  const placed = new Set(updated);
  return [...updated, ...missing.filter((each) => !placed.has(each))];
}

/**
 * The ephemeral containers that the host pod lacks. One that the tenant pod shows as refused is not tried again,
 * because it must not start after it was reported as terminated.
 */
export function missingEphemeralContainers({ spec }: Pod, wanted: Pod, { status }: Pod): Container[] {
  const refused = status?.ephemeralContainerStatuses?.filter(isRefusedContainer) ?? [];
  const settled = new Set([...(spec.ephemeralContainers ?? []), ...refused].map(({ name }) => name));
  return (wanted.spec.ephemeralContainers ?? []).filter(({ name }) => !settled.has(name));
}

function newEphemeralContainers(hostPod: Pod, wanted: Pod, tenantPod: Pod): Change[] {
  return missingEphemeralContainers(hostPod, wanted, tenantPod).map((container) => ({
    patch: { spec: { ephemeralContainers: [container] } },
    subresource: "ephemeralcontainers",
    adds: container.name,
  }));
}

function readinessGates(hostPod: Pod, tenantPod: Pod): Change[] {
  const inTenant = conditionsByType(tenantPod);
  const onHost = conditionsByType(hostPod);
  return [...readinessGatesOf(tenantPod)].flatMap((type): Change[] => {
    const { observedGeneration, ...condition } = inTenant.get(type) ?? { type, status: "False" };
    if (condition.status === (onHost.get(type)?.status ?? "False")) return [];
    return [{ patch: { status: { conditions: [condition] } }, subresource: "status" }];
  });
}
