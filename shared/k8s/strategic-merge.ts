import { formatPath, isMapping, type Mapping, type Path } from "./json-tree.ts";
import type { Pod } from "./objects.ts";

/** The lists of a Pod that merge, and the field that tells their items apart. Other lists are replaced. */
const MERGE_KEYS: [list: RegExp, key: string][] = [
  [/^metadata\.ownerReferences$/, "uid"],
  [/^spec\.(c|initC|ephemeralC)ontainers(\.env)?$/, "name"],
  [/^spec\.\w+ontainers\.ports$/, "containerPort"],
  [/^spec\.\w+ontainers\.volumeMounts$/, "mountPath"],
  [/^spec\.\w+ontainers\.volumeDevices$/, "devicePath"],
  [/^spec\.(volumes|imagePullSecrets|schedulingGates|resourceClaims)$/, "name"],
  [/^spec\.topologySpreadConstraints$/, "topologyKey"],
  [/^(spec\.hostAliases|status\.podIPs|status\.hostIPs)$/, "ip"],
  [/^status\.conditions$/, "type"],
  [/^status\.resourceClaimStatuses$/, "name"],
];
/**
 * No field on the path to those lists is longer than this. A patch's own keys may be huge, so a path with a longer one
 * is not matched at all.
 */
const LONGEST_FIELD = 32;
/**
 * The most items of a patch's list that may share a merge key, since each is merged into the whole item again. Some
 * repeats are needed: a port may be listed for both TCP and UDP.
 */
const MOST_REPEATS = 8;
const SET_ORDER = "$setElementOrder/";
const DELETE_FROM = "$deleteFromPrimitiveList/";

/** Merges as `kubectl patch` does. Neither argument changes; the result shares what is untouched with `pod`. */
export function strategicMerge(pod: Pod, patch: Mapping): Pod {
  const merged = strategicMergeAny(pod, patch);
  if (!isMapping(merged.metadata)) fail(["metadata"], "must remain a mapping");
  if (!isMapping(merged.spec)) fail(["spec"], "must remain a mapping");
  if (!Array.isArray(merged.spec.containers)) fail(["spec", "containers"], "must remain a list");
  return merged as unknown as Pod;
}

/** For an object of any kind. Only the lists that it has in common with a Pod merge. */
export function strategicMergeAny(object: object, patch: Mapping): Mapping {
  if (!isMapping(patch)) throw new Error("a patch must be a mapping, such as { spec: { … } }");
  return mergeMapping({ ...object }, patch, []);
}

function mergeMapping(original: Mapping, patch: Mapping, path: Path): Mapping {
  const { $patch, $retainKeys, ...changes } = patch;
  if (directiveOf(patch, path) === "delete") return {};
  if ($patch === "replace") return copyMapping(changes, path);

  // A Map, so that no key of a patch can reach a prototype.
  const fields = new Map(Object.entries(original));
  if ($retainKeys !== undefined) retainKeys(fields, listAt($retainKeys, [...path, "$retainKeys"]), changes, path);

  for (const [field, change] of Object.entries(changes)) {
    if (isDirective(field, path)) continue;
    const merged = mergeValue(fields.get(field), change, [...path, field]);
    if (merged === undefined) fields.delete(field);
    else fields.set(field, merged);
  }
  for (const [field, order] of listDirectives(SET_ORDER, changes, path)) {
    if (!fields.has(field)) continue;
    const at = [...path, field];
    checkOrder(listAt(changes[field] ?? [], at), order, at);
    const before = Array.isArray(original[field]) ? original[field] : [];
    fields.set(field, arrange(listAt(fields.get(field), at), order, before, at));
  }
  for (const [field, unwanted] of listDirectives(DELETE_FROM, changes, path)) {
    if (!fields.has(field)) continue;
    const gone = new Set(unwanted);
    const kept = listAt(fields.get(field), [...path, field]).filter((item) => !gone.has(item));
    fields.set(field, kept);
  }
  return Object.fromEntries(fields);
}

function mergeValue(original: unknown, change: unknown, path: Path): unknown {
  if (isMapping(original) && isMapping(change)) return mergeMapping(original, change, path);
  if (Array.isArray(original) && Array.isArray(change)) {
    if (mergeKeyOf(path)) return mergeItems(original, change, path);
    if (path.at(-1) === "finalizers") return arrange([...new Set([...original, ...change])], change, original, path);
  }
  return copy(change, path);
}

function mergeItems(original: Mapping[], patch: unknown[], path: Path): unknown[] {
  const identify = identifier(path);
  const items = patch.map((item) => itemAt(item, path));
  const changes = items.filter((item) => directiveOf(item, path) === undefined);
  if (items.some(({ $patch }) => $patch === "replace")) return changes.map((item) => copyMapping(item, path));

  const deleted = new Set(items.filter(({ $patch }) => $patch === "delete").map(identify));
  const kept = original.filter((item) => !deleted.has(identify(item)));
  const merged = [...kept];
  const indexes = firstIndexes(kept.map(identify));
  checkRepeats(changes.map(identify), path);
  for (const change of changes) {
    const index = indexes.get(identify(change)) ?? merged.length;
    const present = merged[index];
    indexes.set(identify(change), index);
    merged[index] = present ? mergeMapping(present, change, path) : copyMapping(change, path);
  }
  return arrange(merged, changes, kept, path);
}

function checkRepeats(identities: unknown[], path: Path): void {
  const counts = new Map<unknown, number>();
  for (const identity of identities) {
    const count = (counts.get(identity) ?? 0) + 1;
    if (count > MOST_REPEATS) fail(path, `more than ${MOST_REPEATS} items have the same "${mergeKeyOf(path)}"`);
    counts.set(identity, count);
  }
}

/**
 * Sorts the items that `order` names into that order. Every other item stays ahead of those that it preceded in
 * `before`.
 */
function arrange(items: unknown[], order: unknown[], before: unknown[], path: Path): unknown[] {
  const identify = identifier(path);
  const ranking = (list: unknown[]) => {
    const indexes = firstIndexes(list.map(identify));
    return (item: unknown) => indexes.get(identify(item)) ?? -1;
  };
  const wanted = ranking(order);
  const previous = ranking(before);
  const named = items.filter((item) => wanted(item) >= 0).sort((a, b) => wanted(a) - wanted(b));
  const others = items.filter((item) => wanted(item) < 0).sort((a, b) => previous(a) - previous(b));

  const arranged: unknown[] = [];
  let next = 0;
  for (const item of named) {
    while (next < others.length && previous(others[next]) < previous(item)) {
      arranged.push(others[next]);
      next++;
    }
    arranged.push(item);
  }
  return [...arranged, ...others.slice(next)];
}

function checkOrder(changes: unknown[], order: unknown[], path: Path): void {
  if (order.length === 0) return;
  const identify = identifier(path);
  const identities = order.map(identify);
  let next = 0;
  for (const change of changes) {
    if (isMapping(change) && change.$patch !== undefined) continue;
    next = identities.indexOf(identify(change), next) + 1;
    if (next === 0) fail(path, "$setElementOrder must name the patch's items, in the patch's order");
  }
}

function retainKeys(fields: Map<string, unknown>, retained: unknown[], changes: Mapping, path: Path): void {
  const keys = new Set(retained);
  for (const [field, change] of Object.entries(changes)) {
    if (change !== null && !isDirective(field, path) && !keys.has(field))
      fail(path, `$retainKeys leaves out "${field}"`);
  }
  for (const field of fields.keys()) if (!keys.has(field)) fields.delete(field);
}

/** A part of the patch with nothing to merge into. Like kubectl, this drops nulls and whatever carries `$patch`. */
function copy(value: unknown, path: Path): unknown {
  if (value === null) return undefined;
  if (mergeKeyOf(path)) {
    const items = listAt(value, path).map((item) => itemAt(item, path));
    return items.filter((item) => !directiveOf(item, path)).map((item) => copyMapping(item, path));
  }
  if (Array.isArray(value)) return value.map((item) => copy(item, path)).filter((item) => item !== undefined);
  if (isMapping(value)) return directiveOf(value, path) ? undefined : copyMapping(value, path);
  return value;
}

function copyMapping({ $retainKeys, ...mapping }: Mapping, path: Path): Mapping {
  const fields = Object.keys(mapping).filter((field) => !isDirective(field, path));
  const copies = fields.map((field) => [field, copy(mapping[field], [...path, field])] as const);
  return Object.fromEntries(copies.filter(([, value]) => value !== undefined));
}

function mergeKeyOf(path: Path): string | undefined {
  if (path.some((field) => String(field).length > LONGEST_FIELD)) return undefined;
  const dotted = path.join(".");
  return MERGE_KEYS.find(([list]) => list.test(dotted))?.[1];
}

/** Tells the items of the list at `path` apart: by their merge key, or else by their value. */
function identifier(path: Path): (item: unknown) => unknown {
  const key = mergeKeyOf(path);
  if (!key) return (item) => item;
  return (item) => {
    const identity = itemAt(item, path)[key];
    return typeof identity === "string" || typeof identity === "number"
      ? identity
      : fail(path, `each item needs "${key}", by which this list merges`);
  };
}

function firstIndexes(identities: unknown[]): Map<unknown, number> {
  return new Map(identities.map((identity, index) => [identity, index] as const).reverse());
}

function directiveOf({ $patch }: Mapping, path: Path): "replace" | "delete" | undefined {
  if ($patch === undefined || $patch === "replace" || $patch === "delete") return $patch;
  return fail(path, `$patch must be "replace" or "delete", not ${JSON.stringify($patch)}`);
}

/** No field of a Pod starts with `$`, so an unknown key that does is a misspelt directive. */
function isDirective(field: string, path: Path): boolean {
  if (field.startsWith(SET_ORDER) || field.startsWith(DELETE_FROM)) return true;
  if (field.startsWith("$")) fail(path, `unknown directive ${JSON.stringify(field)}`);
  return false;
}

function listDirectives(prefix: string, changes: Mapping, path: Path): [field: string, list: unknown[]][] {
  return Object.keys(changes)
    .filter((key) => key.startsWith(prefix))
    .map((key) => [key.slice(prefix.length), listAt(changes[key], [...path, key])]);
}

function listAt(value: unknown, path: Path): unknown[] {
  return Array.isArray(value) ? value : fail(path, "must be a list");
}

function itemAt(item: unknown, path: Path): Mapping {
  return isMapping(item) ? item : fail(path, "each item must be a mapping");
}

function fail(path: Path, rule: string): never {
  throw new Error(`${formatPath(path) || "the patch"}: ${rule}`);
}
