// A Service that asks for this host's load balancer → its copy becomes one, as far as `expose.loadBalancers` allows.
import {
  type CloudEvent,
  defineFunction,
  isDeletion,
  isKind,
  type LinkContext,
  type ObjectName,
  type Outcome,
  parseKey,
  Refusal,
  SERVICE,
  type Service,
  verdictOn,
} from "podferry";
import {
  asksForBalancer,
  asRefusal,
  BALANCER_PLACES,
  type BalancerPlaces,
  isCarriedBalancer,
  isCopyForPods,
  MOST_BALANCER_PORTS,
  mayBeBalancer,
  mayExpose,
  NETWORK_REASON,
  REASON,
  withoutBalancer,
} from "podferry/policy";
import { balancerPatch } from "./balancer.ts";
import { keepPlaces } from "./places.ts";

const PLACES = "#places";

export default defineFunction({
  on: [
    {
      side: "tenant",
      ...SERVICE,
      where: (source, link) => isKind(SERVICE, source) && asksForBalancer(source, link),
      keys: ({ subject }) => [PLACES, subject],
    },
    { side: "host", ...SERVICE, linkOnly: true, where: isCarriedBalancer, keys: keysOfCopy },
    { side: "host", ...BALANCER_PLACES, keys: keysOfPlaces },
  ],
  writes: "host",
  uses: [{ ...SERVICE, verbs: ["list", "patch"] }],
  perLink: true,
  runsFor: (link) => mayExpose(link, "loadBalancers"),

  handle: (_event, context) =>
    context.key === PLACES ? keepPlaces(context) : reconcile(parseKey(context.key), context),
});

/** A copy that is no load balancer wakes its own key too, since its Service may be admitted and waiting for it. */
function keysOfCopy({ data, shared, subject }: CloudEvent): string[] {
  if (shared || !isCopyForPods(data)) return [];
  return isCarriedBalancer(data) ? [PLACES, subject] : [subject];
}

function keysOfPlaces(event: CloudEvent): string[] {
  return !isDeletion(event) && isKind(BALANCER_PLACES, event.data)
    ? [...event.data.admitted, ...event.data.excess]
    : [];
}

async function reconcile(name: ObjectName, context: LinkContext): Promise<Outcome> {
  const { link, tenant, host, target } = context;
  const verdict = await verdictOn(SERVICE, name, context);
  const { object: copy } = await host.get(SERVICE, name);
  const { state, object: source } = await tenant.get(SERVICE, name);
  // service-copy ends the load balancer of a Service that no longer asks for one.
  if (!source || !asksForBalancer(source, link)) return state === "unknown" ? undefined : verdict.retract();
  const awaited = { kind: BALANCER_PLACES, name: { name: link.tenant } };
  const { object: places } = await host.get(awaited.kind, awaited.name);

  const refusal = whyNoPlace(source, places, context);
  if (refusal) {
    if (copy && isCarriedBalancer(copy)) await target.patch(copy, withoutBalancer(copy));
    return verdict.emit(refusal, source);
  }
  if (!places?.admitted.includes(context.key)) return { waitingFor: "a place as a load balancer", until: awaited };
  try {
    const outcome = await carry(source, context);
    await verdict.retract();
    return outcome;
  } catch (error) {
    const refused = asRefusal(error, link.host);
    if (refused) await verdict.emit(refused, source);
    throw error;
  }
}

function whyNoPlace(source: Service, places: BalancerPlaces | undefined, context: LinkContext): Refusal | undefined {
  const { key, link } = context;
  if (!mayBeBalancer(source, link)) {
    return new Refusal(
      REASON.tooLarge,
      `a load balancer on ${link.host} may have ${MOST_BALANCER_PORTS} ports: split the Service`,
    );
  }
  const limit = link.expose?.loadBalancers ?? 0;
  if (!places || places.admitted.includes(key) || places.admitted.length < limit) return undefined;
  const message = `${link.host} carries at most ${limit} of ${link.tenant}'s load balancers: end another, or ask its owner to raise expose.loadBalancers`;
  return new Refusal(NETWORK_REASON.noRoom, message);
}

async function carry(source: Service, { link, tenant, host, target }: LinkContext): Promise<Outcome> {
  // State has only the metadata of a copy that is no load balancer yet.
  const { object: copy } = await host.get(SERVICE, source.metadata, { from: "live" });
  if (!copy || !isCopyForPods(copy) || copy.metadata.deletionTimestamp) return undefined;
  const patch = balancerPatch(copy, source, link);
  if (!patch) return undefined;
  // service-copy reads the original live, and may just have ended a load balancer that the bus still asks for.
  const live = isCarriedBalancer(copy) ? source : (await tenant.get(SERVICE, source.metadata, { from: "live" })).object;
  if (!live || !mayBeBalancer(live, link)) return { waitingFor: `the bus to agree with ${link.tenant}` };
  await target.patch(copy, patch);
  return undefined;
}
