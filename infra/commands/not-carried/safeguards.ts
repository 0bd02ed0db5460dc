// Network policies and disruption budgets. No key carries them in this release.
import type { Gap } from "./gap.ts";
import { BUDGET, NETWORK_POLICY } from "./kinds.ts";
import type { Subject } from "./subject.ts";

export async function policyGaps({ link: { host }, workloads, list }: Subject): Promise<Gap[]> {
  const cause = {
    key: "network.policies",
    why: `this release carries no network policy, so none protects a pod on ${host}`,
    fix: `ask ${host}'s owner for policies in the host namespaces; the key network.policies is not in this release`,
  };
  return ((await list(NETWORK_POLICY)) ?? [])
    .filter((policy) => workloads.selectsForwarded(policy, policy.spec?.podSelector ?? {}))
    .map(({ kind, metadata }) => ({ kind, object: metadata, ...cause }));
}

export async function budgetGaps({ link: { host }, workloads, list }: Subject): Promise<Gap[]> {
  const cause = {
    key: "pods.budgets",
    why: `this release carries no disruption budget, so a drain of ${host}'s nodes honours none`,
    fix: `drain a node's mirror before ${host} drains the node; the key pods.budgets is not in this release`,
  };
  return ((await list(BUDGET)) ?? [])
    .filter((budget) => workloads.selectsForwarded(budget, budget.spec?.selector))
    .map(({ kind, metadata }) => ({ kind, object: metadata, ...cause }));
}
