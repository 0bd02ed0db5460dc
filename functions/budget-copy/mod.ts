// A tenant's disruption budget + its healthy pods elsewhere → the copy that a drain of the host honours.
import {
  type CloudEvent,
  defineFunction,
  isKind,
  type Link,
  type LinkContext,
  NODE,
  type Outcome,
  POD,
  parseKey,
} from "podferry";
import { BUDGET } from "podferry/k8s";
import {
  BUDGET_COUNT,
  CORDONED_PODS,
  hasBudgets,
  hostNamespace,
  isMadeByPodferry,
  isSyncCopy,
  tryEach,
} from "podferry/policy";
import { keepCopy } from "./keep-copy.ts";
import { lift } from "./lift.ts";
import { liftEvents } from "./lift-events.ts";
import { type OverduePod, overduePods } from "./overdue.ts";

/** Ends the key for all the budgets of a namespace. */
const ALL_BUDGETS = "#all";

export default defineFunction({
  on: [
    { side: "tenant", ...BUDGET, where: (budget) => !isMadeByPodferry(budget) },
    { side: "tenant", ...BUDGET_COUNT },
    { side: "host", ...BUDGET, linkOnly: true, where: (copy, { tenant }) => isSyncCopy(copy, tenant) },
    { side: "host", ...CORDONED_PODS, local: true, keys: keysOfCordon },
  ],
  writes: "host",
  uses: [
    { ...BUDGET, verbs: ["create", "patch", "delete"] },
    { ...POD, verbs: ["list"] },
    { ...NODE, verbs: ["get"] },
  ],
  perLink: true,
  runsFor: hasBudgets,
  keys: ({ subject }) => [subject],
  // A copy depends on more than its source, so `defineSync` cannot make it. The sites announce it as a sync all the same.
  sync: { kind: BUDGET, from: "tenant", select: "namespaces", holdsPods: false, returns: [] },
  parts: { lift, events: liftEvents },

  handle(_event, context) {
    const { key } = context;
    if (key.endsWith(ALL_BUDGETS)) return keepAll(key.slice(0, -ALL_BUDGETS.length), context);
    const name = parseKey(key);
    return keepCopy(name, overdueIn(name.namespace ?? "", context), context);
  },
});

function keysOfCordon({ data }: CloudEvent, { tenant }: Link): string[] {
  return isKind(CORDONED_PODS, data) && data.tenant === tenant ? [data.tenantNamespace + ALL_BUDGETS] : [];
}

async function keepAll(namespace: string, context: LinkContext): Promise<Outcome> {
  const overdue = overdueIn(namespace, context);
  const outcomes: Outcome[] = [];
  await tryEach(
    (await context.tenant.list(BUDGET, { namespace })).map(({ metadata: { name } }) => async () => {
      outcomes.push(await keepCopy({ namespace, name }, overdue, context));
    }),
  );
  return outcomes.find(Boolean);
}

/** Finds the overdue pods on first use, and gives the same answer for the rest of the call. */
function overdueIn(namespace: string, context: LinkContext): () => Promise<OverduePod[]> {
  const { link, host } = context;
  const look = async (): Promise<OverduePod[]> => {
    const { object } = await host.get(CORDONED_PODS, { name: hostNamespace(link.tenant, namespace) });
    return overduePods(object, namespace, context);
  };
  let found: Promise<OverduePod[]> | undefined;
  return () => {
    found ??= look();
    return found;
  };
}
