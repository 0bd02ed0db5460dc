// Brings one budget's copy in line with the budget, its count, and the host's cordons.
import {
  type Found,
  fenced,
  type LinkContext,
  NAMESPACE,
  type ObjectName,
  type Outcome,
  Refusal,
  untilWatched,
  verdictOn,
} from "podferry";
import { BUDGET, type Budget, type BudgetSpec, mergePatch, pickEntries } from "podferry/k8s";
import {
  ANNOTATION,
  asRefusal,
  BUDGET_COUNT,
  BUDGET_LIFT,
  isSyncCopy,
  SYNC_REASON,
  syncLabels,
  whyBudgetNotCarried,
} from "podferry/policy";
import { hasCurrentStatus, hostSpecOf } from "./host-spec.ts";
import { liftOf } from "./lift-events.ts";
import { nodeHeldBy, type OverduePod } from "./overdue.ts";

/** `overdue` is asked only of a budget that would have a copy. */
export async function keepCopy(
  name: ObjectName,
  overdue: () => Promise<OverduePod[]>,
  context: LinkContext,
): Promise<Outcome> {
  const { link, tenant, host } = context;
  const verdict = await verdictOn(BUDGET, name, context);
  const lastLift = await fenced(BUDGET_LIFT, name, host, context);
  const onHost = await host.get(BUDGET, name);
  const { state, object: budget } = await tenant.get(BUDGET, name);
  if (state === "unknown" || onHost.state === "unknown") return undefined;
  if (!budget) {
    await Promise.all([verdict.retract(), lastLift.retract()]);
    return removeOrphan(onHost.object, context);
  }
  const count = await tenant.get(BUDGET_COUNT, name);
  if (count.state === "unknown") return undefined;

  const warning = whyBudgetNotCarried(budget);
  const spec = warning ? undefined : hostSpecOf(budget, count.object);
  const held = spec && nodeHeldBy(spec.selector, await overdue());
  const lift = liftOf(budget, held, onHost.last, link);
  if (lift) await lastLift.emit(lift);
  try {
    const outcome = await write(name, budget, held ? undefined : spec, onHost, context);
    await (warning ? verdict.emit(warning, budget) : verdict.retract());
    return outcome;
  } catch (error) {
    const refusal = asRefusal(error, link.host);
    const reason = error instanceof Refusal ? error.reason : SYNC_REASON.refused;
    if (refusal) await verdict.emit(new Refusal(reason, refusal.message), budget);
    throw error;
  }
}

async function write(
  { namespace = "", name }: ObjectName,
  budget: Budget,
  spec: BudgetSpec | undefined,
  { object: current }: Found<Budget>,
  { link, host, target }: LinkContext,
): Promise<Outcome> {
  const isOurs = current && isSyncCopy(current, link.tenant);
  if (!spec) return isOurs ? target.delete(current) : undefined;
  if (current && !isOurs) {
    throw new Refusal(SYNC_REASON.nameInUse, `${link.host} has a ${BUDGET.kind} ${name} that podferry did not make`);
  }
  const labels = syncLabels(budget, name, link.tenant);
  if (current) {
    const ours = {
      labels: pickEntries(current.metadata.labels, (key) => key in labels),
      annotations: pickEntries(current.metadata.annotations, (key) => key === ANNOTATION.liftedFor),
    };
    const patch = mergePatch({ metadata: ours, spec: current.spec }, { metadata: { labels, annotations: {} }, spec });
    if (patch) await target.patch(current, patch);
    return undefined;
  }
  // Every new budget lacks a status for a moment, also one whose pods never leave home.
  if (!hasCurrentStatus(budget) && !(await host.get(NAMESPACE, { name: namespace })).object) {
    return { waitingFor: "the budget to have a status" };
  }
  await target.create({ ...BUDGET, metadata: { namespace, name, labels }, spec });
  return untilWatched(host, BUDGET, [{ namespace, name }]);
}

/** The bus only suggests that the budget is gone. Where its namespace has left the link, the copy stays, as pods do. */
async function removeOrphan(copy: Budget | undefined, { link, tenant, target }: LinkContext): Promise<Outcome> {
  if (!copy || !isSyncCopy(copy, link.tenant)) return undefined;
  const namespace = { name: copy.metadata.namespace ?? "" };
  if (link.pods.namespaces && !(await tenant.get(NAMESPACE, namespace)).object) {
    const { object: outside } = await tenant.get(NAMESPACE, namespace, { from: "live" });
    return outside ? undefined : target.delete(copy);
  }
  const { object: live } = await tenant.get(BUDGET, copy.metadata, { from: "live" });
  return live ? { waitingFor: `the bus to agree with ${link.tenant}` } : target.delete(copy);
}
