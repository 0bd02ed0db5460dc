// The host's half of `returns`. policy/grants.ts says what a grant is.

import { CONFIG_MAP, isDnsSubdomain, type KubeObject, keyOf, type ObjectName, parseKey } from "../../k8s/mod.ts";
import {
  grantedName,
  grantName,
  isGrant,
  isGrantFor,
  isMadeByPodferry,
  isSyncCopy,
  type Link,
  type LinkConfig,
  openGrant,
  sourceNameOf,
  sourceUidOf,
  TIMERS,
} from "../../policy/mod.ts";
import { type CloudEvent, LABEL, Refusal, type Side, SYNC_REASON } from "../../protocol/mod.ts";
import type { LinkContext, Outcome, ReadOptions, SyncFunction, Trigger } from "../contract.ts";
import { hostCopyTrigger, isConfidential, type KindSync, type Returned, type SyncedObject } from "./sync.ts";
import { type Verdict, verdictOn } from "./verdict.ts";
import type { CopyState } from "./write-copy.ts";

/** How many objects of one kind a copy may ask for. */
const MOST_RETURNED = 16;
const LIVE = { from: "live" } as const;

/** The objects that a copy or its source names, as far as objects can have those names. */
export function returnedNames(returned: Returned, object: SyncedObject | undefined, link: LinkConfig): ObjectName[] {
  const namespace = object?.metadata.namespace;
  if (!object || !namespace || returned.runsFor?.(link) === false) return [];
  const names = returned.namesIn(object, link).filter((name) => typeof name === "string" && isDnsSubdomain(name));
  return [...new Set(names as string[])].slice(0, MOST_RETURNED).map((name) => ({ namespace, name }));
}

/** The objects of the sync's kind on one side that name this object. */
export function whatNames(
  sync: KindSync,
  returned: Returned,
  name: ObjectName,
  side: Side,
  context: LinkContext,
  options?: ReadOptions,
): Promise<SyncedObject[]> {
  const { link } = context;
  const where = (object: SyncedObject): boolean =>
    (side === "tenant" || isSyncCopy(object, link.tenant)) &&
    returnedNames(returned, object, link).some((each) => each.name === name.name);
  return context[side].list(sync.kind, {
    ...(isConfidential(sync) ? LIVE : options),
    namespace: name.namespace,
    where,
  });
}

/** Before a copy is written, opens a grant for each name that it newly gives and that nothing on the host has yet. */
export async function openGrants(sync: KindSync, { current, wanted }: CopyState, context: LinkContext): Promise<void> {
  const { link, target } = context;
  for (const returned of sync.returns ?? []) {
    const known = new Set(returnedNames(returned, current, link).map(keyOf));
    for (const name of returnedNames(returned, wanted, link).filter((each) => !known.has(keyOf(each)))) {
      const grant = await readGrant(returned, name, context);
      const object = await readObject(returned, name, context);
      if (grant && (!isGrant(grant, sync.kind) || (object && isGrantFor(object, grant)))) continue;
      if (grant && (await whatNames(sync, returned, name, "host", context, LIVE)).length > 0) continue;
      // A grant from an earlier naming says nothing of an object that was made since.
      if (grant) await target.delete(grant);
      if (!object) await target.create(openGrant(returned.kind, name, sync.kind));
    }
  }
}

/** Binds each grant to the object that the host's operator makes, and removes the grants that are of no more use. */
export function keepGrants(sync: KindSync, returned: Returned): SyncFunction<Link> {
  return {
    on: [
      ...grantTriggers(returned),
      { ...hostCopyTrigger(sync), keys: ({ data, shared }, link) => (shared ? [] : keysNamedBy(returned, data, link)) },
    ],
    writes: "host",
    uses: [
      { ...CONFIG_MAP, verbs: ["create", "patch", "delete"] },
      { ...sync.kind, plural: sync.plural, verbs: ["list"] },
      { ...returned.kind, plural: returned.plural, verbs: ["get"] },
    ],
    runsFor: returned.runsFor,

    async handle(_event, context) {
      const name = parseKey(context.key);
      const verdict = await verdictOn({ ...sync.kind, kind: `${sync.kind.kind}-${returned.kind.kind}` }, name, context);
      const outcome = (await isSettled(sync, returned, name, context))
        ? undefined
        : await keepGrant(sync, returned, name, verdict, context);
      await verdict.retract();
      return outcome;
    },
  };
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

export function keysNamedBy(returned: Returned, object: SyncedObject, link: LinkConfig): string[] {
  return returnedNames(returned, object, link).map(keyOf);
}

/** Most events are about an object that is returned already, or that nothing names. State is enough to tell. */
async function isSettled(sync: KindSync, returned: Returned, name: ObjectName, context: LinkContext): Promise<boolean> {
  const { host } = context;
  const { object: grant } = await host.get(CONFIG_MAP, grantName(returned.kind, name));
  const { object } = await host.get(returned.kind, name);
  if (grant) return !isGrant(grant, sync.kind) || (object !== undefined && isGrantFor(object, grant));
  return (await whatNames(sync, returned, name, "host", context)).length === 0;
}

/** All is read live, and in this order: the grant, the object, and then the copies that name it. */
async function keepGrant(
  sync: KindSync,
  returned: Returned,
  name: ObjectName,
  verdict: Verdict,
  context: LinkContext,
): Promise<Outcome> {
  const { link, target, now } = context;
  const grant = await readGrant(returned, name, context);
  const object = await readObject(returned, name, context);
  if (grant && (!isGrant(grant, sync.kind) || (object && isGrantFor(object, grant)))) return undefined;
  const [copy] = await whatNames(sync, returned, name, "host", context, LIVE);
  if (!copy) {
    const leftMs = grant
      ? Date.parse(grant.metadata.creationTimestamp ?? "") + TIMERS.openGrantLifeMs - now.getTime()
      : 0;
    if (leftMs > 0) return { againInMs: leftMs };
    return grant && target.delete(grant);
  }
  if (!object) {
    if (!grant) await target.create(openGrant(returned.kind, name, sync.kind));
    // No event has this name when a copy stops giving it.
    return { againInMs: 10 * TIMERS.openGrantLifeMs };
  }
  if (grant) {
    await target.patch(grant, { metadata: { labels: { [LABEL.sourceUid]: object.metadata.uid } } });
    return undefined;
  }
  const message = `${link.host} had a ${object.kind} ${name.name} before a ${copy.kind} named it, so it is not returned: use another name`;
  const refusal = new Refusal(SYNC_REASON.notReturned, message);
  await verdict.tell(refusal, { ...copy, metadata: { ...sourceNameOf(copy), uid: sourceUidOf(copy) } });
  throw refusal;
}

async function readGrant({ kind }: Returned, name: ObjectName, { host }: LinkContext): Promise<KubeObject | undefined> {
  return (await host.get(CONFIG_MAP, grantName(kind, name), LIVE)).object;
}

/** What podferry has made under the name is the tenant's own, and so neither stops a grant nor is returned. */
async function readObject(
  { kind }: Returned,
  name: ObjectName,
  { host }: LinkContext,
): Promise<KubeObject | undefined> {
  const { object } = await host.get(kind, name, LIVE);
  return object && isMadeByPodferry(object) ? undefined : object;
}
