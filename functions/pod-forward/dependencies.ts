// Whether the ConfigMaps, Secrets and Services that a pod needs are on the host.

import {
  type AwaitedObject,
  type Kind,
  type LinkContext,
  type Outcome,
  POD,
  type Pod,
  Refusal,
  SERVICE,
  tell,
} from "podferry";
import { sameKind } from "podferry/k8s";
import {
  CONFIG_KINDS,
  COPY_RECEIPT,
  type CopyReceipt,
  canExist,
  describeConfig,
  isCopyForPods,
  isReservedName,
  type NamedConfig,
  namedConfigs,
  nameOnHost,
  REASON,
  REFERENCE,
  receiptKindOf,
  referenceName,
  setKindOf,
  TIMERS,
  volumesUsedBy,
  whyTooMany,
  withOwnPatch,
} from "podferry/policy";
import { boundAt } from "./bound-at.ts";

/** An API server gives a pod's creation time in whole seconds, rounded down. */
const ROUNDING_MS = 1000;
/** Checks run this many at a time, and end with the first group in which one fails. */
const CHECKS_AT_ONCE = 16;
/** How many missing optional objects are sought live, in case they were made a moment before the pod. */
const MOST_LIVE_READS = 8;

interface Wait {
  what: string;
  /** What the host has answered to the last attempt. */
  failure?: string;
  /** Set for an essential object that the bus says is missing. */
  missing?: NamedConfig;
  /** The receipt whose next change may end the wait. */
  until?: AwaitedObject;
}

/** The tenant lacks an object that the pod needs. The receipt for its copy comes when that changes. */
export class MissingObject extends Refusal {
  readonly until: AwaitedObject;

  constructor(config: NamedConfig, namespace: string, message: string) {
    super(REASON.missingReference, message);
    this.until = receiptOf(config, namespace);
  }
}

type Check = () => Promise<Wait | undefined>;

/** What waits for the copies. */
interface Waiter {
  namespace: string;
  /** A copy that is current as of this time is new enough. In epoch milliseconds. */
  createdAt: number;
  /** Gathers the objects that are missing and do not hold it up. */
  doesWithout: NamedConfig[];
}

/**
 * What must still be copied before the pod may start, if anything. A kubelet sets a container's variables once,
 * so a pod that started ahead of its Services, or of an optional or changed ConfigMap, would never see them.
 */
export async function awaitedCopy(pod: Pod, context: LinkContext): Promise<Outcome> {
  const { namespace = "", creationTimestamp = "" } = pod.metadata;
  const waiter = { namespace, createdAt: Date.parse(creationTimestamp) + ROUNDING_MS, doesWithout: [] };
  const holding = context.link.syncedKinds?.filter(({ holdsPods }) => holdsPods).map(({ kind }) => kind) ?? [];
  const setChecks = [SERVICE, ...holding].map((kind) => () => awaitedSet(kind, waiter, context));
  const checks = [...setChecks, ...configChecks(pod, waiter, context)];
  const wait = await runChecks(checks, waiter, context);
  if (wait) await tellIfLate(pod, wait, context);
  return wait && { waitingFor: `${wait.what} to be copied`, until: wait.until };
}

/** The same for the ephemeral containers of a running pod. What the rest of the pod names must not keep them out. */
export async function awaitedConfigs(pod: Pod, context: LinkContext): Promise<string | undefined> {
  const containers = pod.spec.ephemeralContainers ?? [];
  const used = volumesUsedBy(containers);
  const { object: whole } = await context.tenant.get(POD, pod.metadata);
  const volumes = whole && withOwnPatch(whole, context.link).spec.volumes?.filter(({ name }) => used.has(name));
  const createdAt = context.now.getTime() - TIMERS.recentCopyMs;
  const waiter = { namespace: pod.metadata.namespace ?? "", createdAt, doesWithout: [] };
  const checks = configChecks({ ...pod, spec: { containers, volumes } }, waiter, context);
  const wait = await runChecks(checks, waiter, context);
  return wait && `${wait.what} to be copied`;
}

/** What held the pod up last time comes first, and then all that is essential, so that a retry ends early. */
function configChecks({ spec, status }: Pod, waiter: Waiter, context: LinkContext): Check[] {
  const configs = namedConfigs(spec);
  const tooMany = whyTooMany(configs);
  if (tooMany) throw new Refusal(REASON.tooLarge, tooMany);
  const blamed = /(ConfigMap|Secret) [a-z0-9.-]+/.exec(status?.message ?? "")?.[0];
  const rank = (config: NamedConfig): number => (describeConfig(config) === blamed ? 0 : config.essential ? 1 : 2);
  return configs
    .sort((one, other) => rank(one) - rank(other))
    .map((config) => () => awaitedConfig(config, waiter, context));
}

/** However many objects are missing, only a few are read from an API server. */
async function runChecks(checks: Check[], waiter: Waiter, context: LinkContext): Promise<Wait | undefined> {
  const wait = await firstWait(checks);
  if (wait?.missing) await refuseIfMissing(wait.missing, waiter.namespace, context);
  return wait ?? justMade(waiter, context);
}

async function firstWait(checks: Check[]): Promise<Wait | undefined> {
  for (let start = 0; start < checks.length; start += CHECKS_AT_ONCE) {
    const waits = await Promise.all(checks.slice(start, start + CHECKS_AT_ONCE).map((check) => check()));
    const wait = waits.find((each) => each?.missing) ?? waits.find((each) => each?.failure) ?? waits.find(Boolean);
    if (wait) return wait;
  }
  return undefined;
}

async function awaitedSet(kind: Kind, waiter: Waiter, { tenant, host }: LinkContext): Promise<Wait | undefined> {
  const what = sameKind(kind, SERVICE) ? "the namespace's Services" : `the namespace's ${kind.kind} objects`;
  const name = { name: waiter.namespace };
  const { object: set } = await tenant.get(setKindOf(kind), name);
  if (!set || set.idle) return { what };
  if (!set.version) return undefined;
  const { object: receipt } = await host.get(receiptKindOf(kind), name);
  if (receipt && isNewEnough(receipt, set.version, waiter)) return undefined;
  return { what, failure: receipt?.failure, until: { kind: receiptKindOf(kind), name } };
}

async function awaitedConfig(config: NamedConfig, waiter: Waiter, context: LinkContext): Promise<Wait | undefined> {
  const { tenant, host, retract } = context;
  const { namespace } = waiter;
  const what = describeConfig(config);
  if (isReservedName(config)) {
    throw new Refusal(REASON.notOurs, `the name of ${what} is reserved on the host: give it another`);
  }
  if (!canExist(config)) {
    if (config.essential) throw new Refusal(REASON.missingReference, whyMissing(config, namespace));
    return undefined;
  }
  const until = receiptOf(config, namespace);
  const { name } = until;
  const [{ object: reference }, { object: receipt }] = await Promise.all([
    tenant.get(REFERENCE, name),
    host.get(COPY_RECEIPT, name),
  ]);
  if (!reference) return { what };
  if (config.essential && !reference.version) return { what, missing: config, until };
  const wait = { what, failure: receipt?.failure, until };
  if (!receipt || !isNewEnough(receipt, reference.version, waiter)) return wait;
  if (config.essential && !receipt.version) return wait;
  const provisions = config.uses.filter((use) => use === "reserved" || use === "aliased");
  if (provisions.some((use) => receipt.uses?.includes(use) === false)) {
    // A tenant of the first release does not tell of a new use, so config-copy must be woken to look for it.
    if (!reference.uses) await retract(COPY_RECEIPT, name);
    return wait;
  }
  if (receipt.refusal) throw new Refusal(receipt.refusal.reason, receipt.refusal.message);
  if (receipt.hasLastContents && !reference.version) {
    const message = `${what} is deleted, and its copy keeps its last contents for the pods that require it: make it again, or end those pods`;
    throw new MissingObject(config, namespace, message);
  }
  if (!reference.version) waiter.doesWithout.push(config);
  return undefined;
}

function receiptOf(config: NamedConfig, namespace: string): AwaitedObject {
  return { kind: COPY_RECEIPT, name: { namespace, name: referenceName(config) } };
}

/** A copy from after the pod was made will do too, since that of an object which keeps changing is never the newest. */
function isNewEnough({ version, asOf = "" }: CopyReceipt, newest: string | undefined, { createdAt }: Waiter): boolean {
  return version === newest || Date.parse(asOf) >= createdAt;
}

/** A pod and its ConfigMap come by different watches, so the bus may lack one that was made just before the pod. */
function justMade({ namespace, doesWithout }: Waiter, context: LinkContext): Promise<Wait | undefined> {
  const check = (config: NamedConfig) => async () =>
    (await isInTenant(config, namespace, context)) ? { what: describeConfig(config) } : undefined;
  return firstWait(doesWithout.slice(0, MOST_LIVE_READS).map(check));
}

async function isInTenant({ kind, name }: NamedConfig, namespace: string, { tenant }: LinkContext): Promise<boolean> {
  return (await tenant.get(CONFIG_KINDS[kind], { namespace, name }, { from: "live" })).object !== undefined;
}

/** The bus lacks an essential object. Unless it was made a moment ago, the pod's owner must hear of that. */
async function refuseIfMissing(config: NamedConfig, namespace: string, context: LinkContext): Promise<void> {
  const { link, host } = context;
  const [isThere, { object: onHost }] = await Promise.all([
    isInTenant(config, namespace, context),
    host.get(CONFIG_KINDS[config.kind], { namespace, name: nameOnHost(config) }, { from: "live" }),
  ]);
  if (isThere) return;
  if (!onHost || isCopyForPods(onHost)) throw new MissingObject(config, namespace, whyMissing(config, namespace));
  const message = `the pod names ${describeConfig(config)}, and ${link.host} has one that podferry did not make`;
  throw new Refusal(REASON.notOurs, message);
}

function whyMissing(config: NamedConfig, namespace: string): string {
  return `the pod needs ${describeConfig(config)}, which is not found in namespace ${namespace}`;
}

async function tellIfLate(pod: Pod, { what, failure }: Wait, context: LinkContext): Promise<void> {
  const { link, now } = context;
  const isLate = now.getTime() - boundAt(pod) > TIMERS.dependencyPatienceMs;
  // Each new message is a write of the pod's status, so mere progress through many copies is not told.
  if (!isLate || (pod.status?.reason === REASON.waitingForCopy && !failure)) return;
  const message = `the pod waits for ${what} to be copied to ${link.host}${failure ? `, which answers: ${failure}` : ""}`;
  await tell(pod, { reason: REASON.waitingForCopy, message }, context);
}
