// The objects on the host that stand for one ConfigMap or Secret of the tenant's.

import { CONFIG_MAP, isFinished, type KubeObject, POD, type Pod, sameJson, sameKind } from "../../../k8s/mod.ts";
import {
  AS_COPY_FOR_PODS,
  aliasOf,
  CONFIG_KINDS,
  type ConfigName,
  canExist,
  grantName,
  isCopyForPods,
  isGrant,
  isGrantFor,
  isListedFor,
  isReturned,
  isSyncCopy,
  type Link,
  namedConfigs,
  nameOnHost,
  TIMERS,
} from "../../../policy/mod.ts";
import { type ConfigUse, LABEL, REASON, type Reference } from "../../../protocol/mod.ts";
import type { LinkContext, Outcome } from "../../contract.ts";
import { untilWatched } from "../../until-watched.ts";
import { nameInUse } from "../refusals.ts";
import type { Sync, SyncedObject } from "../sync.ts";
import { wantedCopy, withMarks } from "../wanted-copy.ts";
import { writeCopy } from "../write-copy.ts";

export interface Original extends ConfigName {
  namespace: string;
}

/**
 * While pods name the object, its copy is never removed, since the host could then make one of its own by that name.
 * Without an original, it keeps its last contents for the pods that require them, and is otherwise empty.
 */
export async function keepNamedCopies(
  sync: Sync,
  original: Original,
  { version, partial }: Reference,
  uses: ConfigUse[],
  context: LinkContext,
): Promise<{ outcome: Outcome; hasLastContents?: true }> {
  const { link, tenant, host } = context;
  const { namespace } = original;
  const kind = CONFIG_KINDS[original.kind];
  const name = nameOnHost(original);
  const mustExist = version !== undefined || uses.includes("reserved");
  const [found, alias, former] = await Promise.all([
    findOnHost(original, name, context, mustExist),
    findOnHost(original, aliasOf(original), context, version !== undefined && uses.includes("aliased")),
    findUnderFormerName(original, context),
  ]);
  const source =
    version === undefined
      ? undefined
      : (await tenant.get<SyncedObject>(kind, { namespace, name: original.name }, { from: "live" })).object;
  if (version !== undefined && !source)
    return { outcome: { waitingFor: `the bus to agree with ${link.tenant}, which lacks it` } };

  const current = found && isAbandonedBySync(found, link) ? await context.target.patch(found, AS_COPY_FOR_PODS) : found;
  if (current && source && isBehindInSync(current, source, link)) {
    return { outcome: { waitingFor: `the sync of ${original.kind} objects to copy its newest version` } };
  }
  const isLeftToOthers = await isProvidedOtherwise(original, current, source, mustExist, context);
  const keepsLastContents =
    !isLeftToOthers && !source && isCopyForPods(current) && (partial || uses.includes("required"));
  const hasCopy = !isLeftToOthers && (mustExist || isCopyForPods(current));
  const hasAlias = source !== undefined && (uses.includes("aliased") || (partial && isCopyForPods(alias)));
  if (!keepsLastContents) {
    await write(
      sync,
      { ...original, name },
      current,
      hasCopy ? (source ?? emptyOriginal(original)) : undefined,
      context,
    );
  }
  await write(sync, { ...original, name: aliasOf(original) }, alias, hasAlias ? source : undefined, context);
  const recheck = former && (await keepFormerCopy(sync, original, former, source, context));

  const names = [...(hasCopy ? [name] : []), ...(hasAlias ? [aliasOf(original)] : [])];
  const copies = names.map((each) => ({ namespace, name: each }));
  const hasLastContents = keepsLastContents && (current?.data || current?.binaryData) ? true : undefined;
  return { outcome: (await untilWatched(host, kind, copies)) ?? recheck, hasLastContents };
}

export async function removeNamedCopies(sync: Sync, original: Original, context: LinkContext): Promise<Outcome> {
  let outcome: { againInMs: number } | undefined;
  for (const name of new Set([nameOnHost(original), aliasOf(original), original.name])) {
    const current = await findOnHost(original, name, context);
    // A pod's own patch may be edited while it runs, and its host pod then still names what the patch did.
    const mayBeNamed = isCopyForPods(current) && context.link.pods.patchAnnotation;
    if (mayBeNamed && (await isNamedOnHost({ ...original, name }, context)))
      outcome = { againInMs: TIMERS.namedCopyRecheckMs };
    else await write(sync, { ...original, name }, current, undefined, context);
  }
  return outcome;
}

async function isNamedOnHost({ kind, namespace, name }: Original, { host }: LinkContext): Promise<boolean> {
  const where = (pod: Pod): boolean =>
    !isFinished(pod) && namedConfigs(pod.spec).some((config) => config.kind === kind && config.name === name);
  return (await host.list(POD, { namespace, where, limit: 1 })).length > 0;
}

/**
 * The host's object of that name. Unless one `isWanted`, state is trusted to say that there is no copy: one that it
 * does not have yet wakes the function when it comes.
 */
export async function findOnHost(
  { kind, namespace }: Original,
  name: string,
  { host }: LinkContext,
  isWanted = false,
): Promise<SyncedObject | undefined> {
  if (!canExist({ kind, name })) return undefined;
  const read = async (from: "state" | "live") =>
    (await host.get<SyncedObject>(CONFIG_KINDS[kind], { namespace, name }, { from })).object;
  const isAbsent = !isWanted && (await host.remembersSince(CONFIG_KINDS[kind])) && !(await read("state"));
  return isAbsent ? undefined : read("live");
}

/** The first release copied a mesh's root certificate under its own name, and pods that it forwarded still mount that. */
async function findUnderFormerName(original: Original, context: LinkContext): Promise<SyncedObject | undefined> {
  const found = nameOnHost(original) === original.name ? undefined : await findOnHost(original, original.name, context);
  return isCopyForPods(found) ? found : undefined;
}

async function keepFormerCopy(
  sync: Sync,
  original: Original,
  former: SyncedObject,
  source: SyncedObject | undefined,
  context: LinkContext,
): Promise<Outcome> {
  if (!(await isNamedOnHost(original, context))) return write(sync, original, former, undefined, context);
  if (source) await write(sync, original, former, source, context);
  return { againInMs: TIMERS.formerNameRecheckMs };
}

/** A copy stays when its kind leaves the link, but pods must not go on with what it last had. */
function isAbandonedBySync(current: KubeObject, { tenant, syncedKinds = [] }: Link): boolean {
  return isSyncCopy(current, tenant) && !syncedKinds.some(({ kind }) => sameKind(kind, current));
}

/** Only a listed sync is known to copy the contents as they are. */
function isBehindInSync(current: SyncedObject, source: SyncedObject, link: Link): boolean {
  const hasContents = sameJson([current.data, current.binaryData], [source.data, source.binaryData]);
  return isSyncCopy(current, link.tenant) && isListedFor(link, "tenant", source) && !hasContents;
}

/** Whether the host's object of that name is a sync's copy of the tenant's, or one that the host gives the tenant. */
async function isProvidedOtherwise(
  original: Original,
  current: KubeObject | undefined,
  source: KubeObject | undefined,
  mustExist: boolean,
  { link, host }: LinkContext,
): Promise<boolean> {
  const isOthers = current !== undefined && !isCopyForPods(current);
  if (isOthers && (isSyncCopy(current, link.tenant) || isListedFor(link, "host", current))) return true;
  const isTenantsOwn = source !== undefined && !isReturned(source) && !isSyncCopy(source, link.host);
  if (isTenantsOwn || !mustExist) return false;
  const { object: grant } = await host.get(CONFIG_MAP, grantName(CONFIG_KINDS[original.kind], original));
  // Until the host's operator has made the object, the name is kept free for it.
  return isOthers ? isGrantFor(current, grant) : isGrant(grant);
}

/** To a kubelet, this is as good as no object at all wherever a pod can do without one. */
function emptyOriginal({ kind, namespace, name }: Original): SyncedObject {
  return { ...CONFIG_KINDS[kind], metadata: { namespace, name }, ...(kind === "Secret" && { type: "Opaque" }) };
}

async function write(
  sync: Sync,
  { namespace, name }: Original,
  current: SyncedObject | undefined,
  source: SyncedObject | undefined,
  context: LinkContext,
): Promise<void> {
  const copy = source && wantedCopy(sync, source, { namespace, name }, context.link);
  if (current && !isCopyForPods(current)) {
    if (copy) throw nameInUse(REASON.notOurs, context.link.host, current);
    return;
  }
  await writeCopy(sync, { current, wanted: copy && withMarks(copy, { [LABEL.copy]: "true" }), source }, context);
}
