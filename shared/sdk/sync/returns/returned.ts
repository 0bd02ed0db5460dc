// What both halves of `returns` share. policy/grants.ts says what a grant is.

import { CONFIG_MAP, isDnsSubdomain, type KubeObject, keyOf, type ObjectName } from "../../../k8s/mod.ts";
import {
  grantedName,
  grantName,
  isGrantFor,
  isMadeByPodferry,
  isSyncCopy,
  type Link,
  type LinkConfig,
  namerOf,
} from "../../../policy/mod.ts";
import type { CloudEvent, Side } from "../../../protocol/mod.ts";
import type { LinkContext, Trigger } from "../../contract.ts";
import { isConfidential, type KindSync, type Returned, type SyncedObject } from "../sync.ts";
import { fieldsOf } from "../wanted-copy.ts";

/** How many objects of one kind a copy may ask for. */
const MOST_RETURNED = 16;

/** The objects that a copy or its source names, as far as objects can have those names. */
export function returnedNames(returned: Returned, object: SyncedObject | undefined, link: LinkConfig): ObjectName[] {
  const namespace = object?.metadata.namespace;
  if (!object || !namespace || returned.runsFor?.(link) === false) return [];
  const names = returned.namesIn(object, link).filter((name) => typeof name === "string" && isDnsSubdomain(name));
  return [...new Set(names as string[])].slice(0, MOST_RETURNED).map((name) => ({ namespace, name }));
}

/** The triggers for the objects of a returned kind in the tenant's host namespaces, and for their grants. */
export function grantTriggers({ kind }: Returned): Trigger<Link>[] {
  const inLink = { side: "host", linkOnly: true, metadataOnly: true } as const;
  const keysOfGrant = ({ data, shared }: CloudEvent): string[] => {
    const name = shared ? undefined : grantedName(kind, data);
    return name ? [keyOf(name)] : [];
  };
  return [
    {
      ...inLink,
      ...kind,
      where: (object) => !isMadeByPodferry(object),
      keys: ({ subject, shared }) => (shared ? [] : [subject]),
    },
    { ...inLink, ...CONFIG_MAP, keys: keysOfGrant },
  ];
}

export function namesIt(
  returned: Returned,
  object: SyncedObject | undefined,
  { name }: ObjectName,
  link: LinkConfig,
): boolean {
  return returnedNames(returned, object, link).some((each) => each.name === name);
}

/** An object of the sync's kind on one side that gives the name. It reads all of the namespace's. */
export async function findNamer(
  sync: KindSync,
  returned: Returned,
  name: ObjectName,
  side: Side,
  context: LinkContext,
): Promise<SyncedObject | undefined> {
  const { link } = context;
  const where = (object: SyncedObject): boolean =>
    (side === "tenant" || isSyncCopy(object, link.tenant)) && namesIt(returned, object, name, link);
  const from = isConfidential(sync) ? "live" : "state";
  const [namer] = await context[side].list(sync.kind, { from, namespace: name.namespace, where, limit: 1 });
  return namer;
}

/** The grant for a name, and then the host's object of that name. */
export async function readGranted(
  { kind }: Returned,
  name: ObjectName,
  from: "state" | "live",
  { host }: LinkContext,
): Promise<Granted> {
  const { object: grant } = await host.get(CONFIG_MAP, grantName(kind, name), { from });
  const { object: found } = await host.get(kind, name, { from });
  // What podferry has made under the name is the tenant's own, and so neither stops a grant nor is returned.
  const object = found && isMadeByPodferry(found) ? undefined : found;
  return { grant, object, isBound: object !== undefined && isGrantFor(object, grant) };
}

export interface Granted {
  grant?: KubeObject;
  object?: KubeObject;
  isBound: boolean;
}

/** Whether the copy for which a grant was opened still names the object, by a live read. */
export async function isStillNamed(
  sync: KindSync,
  returned: Returned,
  grant: KubeObject,
  context: LinkContext,
): Promise<boolean> {
  const { link, host } = context;
  const name = grantedName(returned.kind, grant);
  const { object: namer } = await host.get(sync.kind, namerOf(grant), { from: "live" });
  return (
    name !== undefined && namer !== undefined && isSyncCopy(namer, link.tenant) && namesIt(returned, namer, name, link)
  );
}

/** The keys of the objects that an event's source or copy names. One with only its metadata names none. */
export function keysNamedBy(returned: Returned, { data }: CloudEvent, link: LinkConfig): string[] {
  return Object.keys(fieldsOf(data)).length === 0 ? [] : returnedNames(returned, data, link).map(keyOf);
}
