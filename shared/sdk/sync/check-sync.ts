import { isAmong, isMapping, type Kind } from "../../k8s/mod.ts";
import { CONFIG_KINDS, whyNotSynced } from "../../policy/mod.ts";
import { SIDES } from "../../protocol/mod.ts";
import type { Sync } from "./sync.ts";

const CALLBACKS = [
  "where",
  "runsFor",
  "evenWithoutPods",
  "translate",
  "warning",
  "mustRecreate",
  "changes",
  "ifRefused",
  "status",
  "statusWithoutCopy",
  "mergeStatus",
] as const;
const MEMBERS: string[] = [
  "kind",
  "plural",
  "from",
  "select",
  "confidential",
  "holdsPods",
  "returns",
  "guard",
  "attachments",
  ...CALLBACKS,
];

/** What is wrong with a declaration, if anything. Nothing checks the types of a module. */
export function problemWith(sync: Sync): string | undefined {
  if (!isMapping(sync)) return 'expected an object, such as { kind, from: "tenant" }';
  const unknown = Object.keys(sync).find((name) => !MEMBERS.includes(name));
  if (unknown) return `there is no member "${unknown}": expected ${MEMBERS.join(", ")}`;
  const isAsync = (name: (typeof CALLBACKS)[number]): boolean => sync[name]?.constructor.name === "AsyncFunction";
  if (CALLBACKS.some(isAsync)) return `${CALLBACKS.find(isAsync)} must be pure, and so cannot be async`;
  if (sync.returns !== undefined && !Array.isArray(sync.returns)) return "returns must be a list";
  const { from, select = "namespaces", holdsPods, status, returns } = sync;
  const kinds = [sync.kind].flat();
  const isKindAtAll = (kind: Kind | undefined): boolean =>
    typeof kind?.apiVersion === "string" && typeof kind.kind === "string";
  if (kinds.length === 0 || !kinds.every(isKindAtAll))
    return 'kind must be like { apiVersion: "example.test/v1", kind: "Widget" }';
  if (!SIDES.includes(from)) return `from must be "tenant" or "host", not ${JSON.stringify(from)}`;
  const notCallable = CALLBACKS.find((name) => sync[name] !== undefined && typeof sync[name] !== "function");
  if (notCallable) return `${notCallable} must be a function`;
  if (from === "host" && (status || returns))
    return 'status and returns need from: "tenant": a host\'s objects are read-only';
  if (returns?.some(({ kind, namesIn }) => !isKindAtAll(kind) || !namesIn))
    return "each of returns needs a kind and namesIn";
  const { guard, attachments } = sync;
  if ((guard || attachments) && (from === "host" || select !== "namespaces"))
    return 'guard and attachments need from: "tenant", and no selection by pods';
  const lacks = (member: object | undefined, names: string[]): boolean =>
    member !== undefined && !names.every((name) => name in Object(member));
  if (lacks(guard, ["whyRefused", "on"])) return "guard needs whyRefused and on";
  if (lacks(attachments, ["attach", "prune", "on", "uses"])) return "attachments needs attach, prune, on and uses";
  if ((sync.statusWithoutCopy || sync.mergeStatus) && !status) return "statusWithoutCopy and mergeStatus need status";
  if (kinds.length > 1 && select !== "namedByPods") return 'several kinds need select: "namedByPods"';
  if (select === "namespaces") {
    return holdsPods ? 'holdsPods needs select: "namespacesWithPods"' : whyNotSynced(kinds[0] as Kind);
  }
  if (select !== "namespacesWithPods" && select !== "namedByPods") {
    return `select must be "namespaces", "namespacesWithPods" or "namedByPods", not ${JSON.stringify(select)}`;
  }
  if (from === "host" || status || returns || sync.where) {
    return `select: "${select}" needs from: "tenant", and takes no status, returns or where`;
  }
  const arePodsOwn = kinds.every((kind) => isAmong(Object.values(CONFIG_KINDS), kind));
  return select === "namedByPods" && !arePodsOwn ? 'select: "namedByPods" is for ConfigMaps and Secrets' : undefined;
}
