import { fenced, keyOf, LABEL, type LinkContext, type Outcome, SERVICE, type Service } from "podferry";
import { BALANCER_PLACES, type BalancerPlaces, mayBeBalancer } from "podferry/policy";

/** Decides, in one fenced object, which Services get a load balancer. So two replicas never give out the same place. */
export async function keepPlaces(context: LinkContext): Promise<Outcome> {
  const { link, tenant, host } = context;
  const metadata = { name: link.tenant };
  const places = await fenced(BALANCER_PLACES, metadata, host, context);
  const carried = oldestFirst(await host.list(SERVICE, { labelSelector: LABEL.balancer, from: "live" }));
  const asking = oldestFirst(await tenant.list(SERVICE, { where: (source) => mayBeBalancer(source, link) }));
  const next = nextPlaces(link.expose?.loadBalancers ?? 0, {
    carried,
    promised: places.current?.admitted ?? [],
    asking,
  });
  await places.emit({ ...BALANCER_PLACES, metadata, ...next });
  const ending = carried.find((key) => !asking.includes(key) || next.excess.includes(key));
  return ending ? { waitingFor: `the load balancer of ${ending} to end` } : undefined;
}

/** Picks up to `limit` Services: first those that are load balancers now, then those just admitted, then the rest. */
export function nextPlaces(
  limit: number,
  { carried, promised, asking }: Record<"carried" | "promised" | "asking", string[]>,
): Pick<BalancerPlaces, "admitted" | "excess"> {
  const admitted = [...new Set([...carried, ...promised.filter((key) => asking.includes(key)), ...asking])].slice(
    0,
    limit,
  );
  return { admitted: admitted.sort(), excess: carried.slice(limit) };
}

function oldestFirst(services: Service[]): string[] {
  const order = ({ metadata }: Service): string => `${metadata.creationTimestamp} ${keyOf(metadata)}`;
  return services.sort((one, other) => (order(one) < order(other) ? -1 : 1)).map(({ metadata }) => keyOf(metadata));
}
