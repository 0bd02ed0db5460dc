// One namespace's policies: the copies, then the isolation, then the receipt that lets new pods start.
import { fenced, type LinkContext, messageOf, NAMESPACE, type Namespace, type Outcome } from "podferry";
import { type Direction, type KubeNetworkPolicy, type LabelSelector, NETWORK_POLICY } from "podferry/k8s";
import {
  ANNOTATION,
  ISOLATION,
  isIsolated,
  POLICY_RECEIPT,
  type PolicySelectors,
  policySettingsOf,
} from "podferry/policy";
import { apiAddressesOf, essentialRules } from "./essentials.ts";
import { isCopy, isolationPolicies, keptCopy } from "./host-policies.ts";
import { relabelPods } from "./open-pods.ts";
import { PolicyWriter } from "./policy-writer.ts";
import { setOf, sourcesOf } from "./tenant-policies.ts";

/** A receipt must fit in one message. */
const MOST_LISTED_REFUSALS = 100;

export async function keepNamespace(namespace: string, context: LinkContext): Promise<Outcome> {
  const { link, host, target } = context;
  const name = { name: namespace };
  const receipt = await fenced(POLICY_RECEIPT, name, host, context);
  const { state, object: existing } = await host.get(NAMESPACE, name);
  if (state === "unknown") return undefined;
  const isNeeded = existing
    ? !existing.metadata.deletionTimestamp
    : (await setOf(namespace, context))?.policies?.length;
  if (!isNeeded) return receipt.retract();

  const hostNamespace = await target.namespace(namespace);
  const current = await host.list(NETWORK_POLICY, { namespace, from: "live" });
  const wasConfirmed =
    receipt.current?.isConfirmed === true && receipt.current.namespaceUid === hostNamespace.metadata.uid;
  const sources = await sourcesOf(namespace, current.filter(isCopy), wasConfirmed, context);
  const apiAddresses = await apiAddressesOf(context, receipt.current?.apiAddresses);
  const setting = { namespace, link, essentials: essentialRules(link, apiAddresses) };
  const writer = new PolicyWriter(current, setting, context);

  const copies = [...sources.kept];
  for (const source of sources.policies) copies.push(await writer.copy(source));
  const selectors = selectorsOf(copies);
  if (isIsolated(link)) {
    for (const copy of sources.kept) await writer.write(keptCopy(copy, setting));
    await isolate(hostNamespace, selectors, writer, context);
  }
  for (const copy of sources.ended) await writer.delete(copy);
  if (writer.interruption) throw writer.interruption;

  const failure = writer.failure ?? sources.failure;
  await receipt.emit({
    ...POLICY_RECEIPT,
    metadata: name,
    namespaceUid: hostNamespace.metadata.uid,
    settings: policySettingsOf(link),
    version: sources.version,
    isConfirmed: sources.isConfirmed,
    selectors,
    apiAddresses,
    refused: writer.refused.slice(0, MOST_LISTED_REFUSALS),
    failure,
  });
  if (isIsolated(link)) await relabelPods(namespace, selectors, "state", context);

  // What is thrown shows in `podferry status`.
  const [refused] = writer.refused;
  if (failure) throw new Error(failure);
  if (refused) throw new Error(`NetworkPolicy ${namespace}/${refused.name}: ${refused.message}`);
  return sources.isBehind ? { waitingFor: `the bus to catch up with ${link.tenant}'s policies` } : undefined;
}

function selectorsOf(copies: KubeNetworkPolicy[]): PolicySelectors {
  const selecting = (direction: Direction): LabelSelector[] =>
    copies.filter(({ spec }) => spec.policyTypes.includes(direction)).map(({ spec }) => spec.podSelector);
  return { Ingress: selecting("Ingress"), Egress: selecting("Egress") };
}

/** Pods that already run get their labels before they are shut in, so that they lose none of their own traffic. */
async function isolate(
  hostNamespace: Namespace,
  selectors: PolicySelectors,
  writer: PolicyWriter,
  context: LinkContext,
): Promise<void> {
  // The mark comes first, since an isolation that lacked it would never be taken away.
  if (!hostNamespace.metadata.annotations?.[ANNOTATION.isolated]) {
    await context.target.patch(hostNamespace, { metadata: { annotations: { [ANNOTATION.isolated]: "true" } } });
  }
  if (!writer.has(ISOLATION.baseline)) {
    await relabelPods(hostNamespace.metadata.name, selectors, "live", context).catch((error) =>
      context.log.debug(`a pod is labelled only after its namespace is isolated: ${messageOf(error)}`),
    );
  }
  for (const policy of isolationPolicies(writer.setting)) await writer.write(policy);
}
