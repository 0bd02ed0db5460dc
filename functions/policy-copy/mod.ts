// A tenant's network policies, and the link's `network.isolate` → the policies in its host and system namespaces.
import {
  type CloudEvent,
  defineFunction,
  EVENT,
  isDeletion,
  type Link,
  type LinkContext,
  NAMESPACE,
  type Outcome,
  POD,
  type SyncFunction,
  type Trigger,
  type Use,
} from "podferry";
import { NETWORK_POLICY, sameJson } from "podferry/k8s";
import {
  apiEndpointOf,
  carriesPolicies,
  hasPolicies,
  isIsolated,
  POLICY_RECEIPT,
  POLICY_SET,
  systemNamespace,
  TIMERS,
} from "podferry/policy";
import { apiAddressesOf } from "./essentials.ts";
import { keepNamespace } from "./keep-namespace.ts";
import { keepSystem } from "./keep-system.ts";
import { showRefusals } from "./show-refusals.ts";

const API = "#api";

const ON_HOST: Trigger<Link>[] = [
  { side: "host", ...NAMESPACE, linkOnly: true },
  // A copy tells the host's ranges and allowances, which are not for the tenant's lane.
  { side: "host", ...NETWORK_POLICY, linkOnly: true, metadataOnly: true, keys: namespaceOf },
  { side: "host", ...POLICY_RECEIPT, keys: keysOfReceipt },
];
const USES: Use[] = [
  { ...NETWORK_POLICY, verbs: ["list", "create", "patch", "delete"] },
  { ...POD, verbs: ["list", "patch"], neededFor: isIsolated },
];

/** A tenant's site that sends no policies serves no events for `policy-copy`, and must be isolated all the same. */
const isolate: SyncFunction<Link> = {
  on: ON_HOST,
  writes: "host",
  uses: USES,
  perLink: true,
  runsFor: isIsolated,
  handle: (_event, context) => (carriesPolicies(context.link) ? undefined : keep(context)),
};

const system: SyncFunction<Link> = {
  on: [NAMESPACE, NETWORK_POLICY].map((kind) => ({ side: "host", ...kind, system: true, metadataOnly: true })),
  writes: "host",
  uses: [{ ...NETWORK_POLICY, verbs: ["create", "patch", "delete"] }],
  perLink: true,
  runsFor: hasPolicies,
  keys: ({ data: { metadata } }, { tenant }) =>
    (metadata.namespace ?? metadata.name) === systemNamespace(tenant) ? ["system"] : [],
  handle: (_event, context) => keepSystem(context),
};

const events: SyncFunction<Link> = {
  on: [{ side: "host", ...POLICY_RECEIPT }],
  writes: "tenant",
  uses: [{ ...EVENT, verbs: ["create", "patch"] }],
  runsFor: carriesPolicies,
  handle: (_event, context) => showRefusals(context.key, context),
};

export default defineFunction({
  on: [{ side: "tenant", ...POLICY_SET }, ...ON_HOST],
  writes: "host",
  uses: [...USES, { side: "tenant", ...NETWORK_POLICY, verbs: ["list"] }],
  perLink: true,
  runsFor: carriesPolicies,
  handle: (_event, context) => keep(context),
  parts: { isolate, system, events },
});

function namespaceOf({ data }: CloudEvent): string[] {
  return data.metadata.namespace ? [data.metadata.namespace] : [];
}

/**
 * A timer repeats every key of its event. So the key that resolves the API's name again is woken by the receipt's
 * event, which wakes nothing else.
 */
function keysOfReceipt(event: CloudEvent, link: Link): string[] {
  return !isDeletion(event) && apiEndpointOf(link, link.apiServer).isName ? [event.subject + API] : [];
}

function keep(context: LinkContext): Promise<Outcome> {
  const { key } = context;
  return key.endsWith(API) ? followApi(key.slice(0, -API.length), context) : keepNamespace(key, context);
}

async function followApi(namespace: string, context: LinkContext): Promise<Outcome> {
  const { object: receipt } = await context.host.get(POLICY_RECEIPT, { name: namespace });
  if (!receipt) return undefined;
  const isSame = sameJson(receipt.apiAddresses, await apiAddressesOf(context, receipt.apiAddresses));
  return (isSame ? undefined : await keepNamespace(namespace, context)) ?? { againInMs: TIMERS.apiAddressRefreshMs };
}
