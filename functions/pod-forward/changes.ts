import { lastWritten, type Pod, sameJson, type Toleration } from "../../shared/model/mod.ts";
import { changeableFields, type Entries, fingerprint, type PodPatch } from "./record.ts";

/** One strategic merge patch of a host pod, as small as the host can refuse. */
export interface Change {
  patch: PodPatch;
  subresource?: "resize" | "ephemeralcontainers" | "status";
  /** The record's entries once it is made. */
  record?: Entries;
  /** The name of the ephemeral container that it adds. */
  adds?: string;
}

/** What it takes to bring a running host pod to the `wanted` one. */
export function changesFor(hostPod: Pod, wanted: Pod, tenantPod: Pod): Change[] {
  const [record, fields] = [lastWritten(hostPod), changeableFields(wanted)];
  const changes: Change[] = [];
  for (const field of new Set([...fields.keys(), ...Object.keys(record)])) {
    const value = fields.get(field);
    const entry = value === undefined ? undefined : fingerprint(value);
    const change = entry === record[field] ? undefined : changeOf(field, value, hostPod);
    if (change) changes.push({ ...change, record: { [field]: entry } });
  }
  return [...changes, ...newEphemeralContainers(hostPod, wanted), ...readinessGates(hostPod, tenantPod)];
}

/** Changes of labels and annotations as one. */
export function together(changes: Change[]): Change {
  const all = <T extends object>(part: (change: Change) => T | undefined): T => Object.assign({}, ...changes.map(part));
  const labels = all(({ patch }) => patch.metadata?.labels);
  const annotations = all(({ patch }) => patch.metadata?.annotations);
  return { patch: { metadata: { labels, annotations } }, record: all(({ record }) => record) };
}

function changeOf(field: string, value: unknown, { spec }: Pod): Change | undefined {
  const slash = field.indexOf("/");
  const [part, name] = [field.slice(0, slash), field.slice(slash + 1)];
  const list = (["containers", "initContainers"] as const).find((each) => spec[each]?.some((one) => one.name === name));
  if (part === "label" || part === "annotation")
    return { patch: { metadata: { [`${part}s`]: { [name]: value ?? null } } } };
  if (value === undefined) return undefined;
  if (part === "deadline") return { patch: { spec: { activeDeadlineSeconds: value } } };
  if (part === "tolerations")
    return { patch: { spec: { tolerations: joined(spec.tolerations ?? [], value as Toleration[]) } } };
  if (part === "resources" && !name) return { patch: { spec: { resources: value } }, subresource: "resize" };
  if (!list) return undefined;
  if (part === "image") return { patch: { spec: { [list]: [{ name, image: value }] } } };
  // A merge, so requests and limits that only the host has, as from a LimitRange, stay.
  return { patch: { spec: { [list]: [{ name, resources: value }] } }, subresource: "resize" };
}

/** A pod's tolerations can be added to, and their times changed, but none can go. */
function joined(current: Toleration[], wanted: Toleration[]): Toleration[] {
  const same = (one: Toleration, other: Toleration): boolean =>
    sameJson({ ...one, tolerationSeconds: undefined }, { ...other, tolerationSeconds: undefined });
  const missing = wanted.filter((each) => !current.some((other) => sameJson(each, other)));
  const updated = current.map((each) =>
    wanted.some((other) => sameJson(each, other)) ? each : (missing.find((other) => same(each, other)) ?? each),
  );
  return [...updated, ...missing.filter((each) => !updated.includes(each))];
}

function newEphemeralContainers({ spec }: Pod, wanted: Pod): Change[] {
  return (wanted.spec.ephemeralContainers ?? [])
    .filter(({ name }) => !spec.ephemeralContainers?.some((each) => each.name === name))
    .map((container) => ({
      patch: { spec: { ephemeralContainers: [container] } },
      subresource: "ephemeralcontainers",
      adds: container.name,
    }));
}

function readinessGates(hostPod: Pod, { spec, status }: Pod): Change[] {
  return (spec.readinessGates ?? []).flatMap(({ conditionType: type }): Change[] => {
    const [wanted, current] = [status, hostPod.status].map((each) =>
      each?.conditions?.find((one) => one.type === type),
    );
    if ((wanted?.status ?? "False") === (current?.status ?? "False")) return [];
    const { observedGeneration, ...condition } = wanted ?? { type, status: "False" };
    return [{ patch: { status: { conditions: [condition] } }, subresource: "status" }];
  });
}
