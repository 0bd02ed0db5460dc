// The objects on the host that stand for one ConfigMap or Secret of the tenant's.

import { isFinished, LABEL, type LinkContext, type Outcome, POD, type Pod, Refusal, untilWatched } from "podferry";
import { mergePatch } from "podferry/k8s";
import {
  aliasOf,
  CONFIG_KINDS,
  type ConfigName,
  type ConfigUse,
  canExist,
  isConfigCopy,
  namedConfigs,
  nameOnHost,
  REASON,
  type Reference,
} from "podferry/policy";
import { type Config, type Contents, contentsOf, emptyContents } from "./contents.ts";

export interface Original extends ConfigName {
  namespace: string;
}

/** A pod's end does not wake the function while other pods name the object. */
const FORMER_NAME_RECHECK_MS = 60_000;
const NAMED_RECHECK_MS = 5000;

/**
 * While pods name the object, its copy is never removed, since the host could then make one of its own by that name.
 * Without an original, it keeps its last contents for the pods that require them, and is otherwise empty.
 */
export async function keepCopies(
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
  const [current, alias, former] = await Promise.all([
    findOnHost(original, name, context, mustExist),
    findOnHost(original, aliasOf(original), context, version !== undefined && uses.includes("aliased")),
    findUnderFormerName(original, context),
  ]);
  const source =
    version === undefined
      ? undefined
      : (await tenant.get<Config>(kind, { namespace, name: original.name }, { from: "live" })).object;
  if (version !== undefined && !source)
    return { outcome: { waitingFor: `the bus to agree with ${link.tenant}, which lacks it` } };

  const contents = source && contentsOf(source);
  const keepsLastContents = !contents && isConfigCopy(current) && (partial || uses.includes("required"));
  const hasCopy = mustExist || isConfigCopy(current);
  const hasAlias = contents !== undefined && (uses.includes("aliased") || (partial && isConfigCopy(alias)));
  if (hasCopy && !keepsLastContents) {
    await write({ ...original, name }, current, contents ?? emptyContents(original.kind), context);
  }
  await write({ ...original, name: aliasOf(original) }, alias, hasAlias ? contents : undefined, context);
  const recheck = former && (await keepFormerCopy(original, former, contents, context));

  const names = [...(hasCopy ? [name] : []), ...(hasAlias ? [aliasOf(original)] : [])];
  const copies = names.map((each) => ({ namespace, name: each }));
  const hasLastContents = keepsLastContents && (current?.data || current?.binaryData) ? true : undefined;
  return { outcome: (await untilWatched(host, kind, copies)) ?? recheck, hasLastContents };
}

export async function removeCopies(original: Original, context: LinkContext): Promise<Outcome> {
  let outcome: { againInMs: number } | undefined;
  for (const name of new Set([nameOnHost(original), aliasOf(original), original.name])) {
    const current = await findOnHost(original, name, context);
    // A pod's own patch may be edited while it runs, and its host pod then still names what the patch did.
    const mayBeNamed = isConfigCopy(current) && context.link.pods.patchAnnotation;
    if (mayBeNamed && (await isNamedOnHost({ ...original, name }, context))) outcome = { againInMs: NAMED_RECHECK_MS };
    else await write({ ...original, name }, current, undefined, context);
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
): Promise<Config | undefined> {
  if (!canExist({ kind, name })) return undefined;
  const read = async (from: "state" | "live") =>
    (await host.get<Config>(CONFIG_KINDS[kind], { namespace, name }, { from })).object;
  const isAbsent = !isWanted && (await host.remembersSince(CONFIG_KINDS[kind])) && !(await read("state"));
  return isAbsent ? undefined : read("live");
}

/** The first release copied a mesh's root certificate under its own name, and pods that it forwarded still mount that. */
async function findUnderFormerName(original: Original, context: LinkContext): Promise<Config | undefined> {
  const found = nameOnHost(original) === original.name ? undefined : await findOnHost(original, original.name, context);
  return isConfigCopy(found) ? found : undefined;
}

async function keepFormerCopy(
  original: Original,
  former: Config,
  contents: Contents | undefined,
  context: LinkContext,
): Promise<Outcome> {
  if (!(await isNamedOnHost(original, context))) return write(original, former, undefined, context);
  if (contents) await write(original, former, contents, context);
  return { againInMs: FORMER_NAME_RECHECK_MS };
}

async function write(
  { kind, namespace, name }: Original,
  current: Config | undefined,
  wanted: Contents | undefined,
  { link, target }: LinkContext,
): Promise<void> {
  if (current && !isConfigCopy(current)) {
    if (!wanted) return;
    throw new Refusal(REASON.notOurs, `${link.host} has a ${kind} ${name} that podferry did not make`);
  }
  if (current && wanted && current.type === wanted.type && !current.immutable) {
    const patch = mergePatch(contentsOf(current), wanted);
    if (patch) await target.patch(current, patch);
    return;
  }
  if (current) await target.delete(current);
  const metadata = { namespace, name, labels: { [LABEL.copy]: "true" } };
  if (wanted) await target.create({ ...CONFIG_KINDS[kind], metadata, ...wanted });
}
