// The DNS Service. Its address outlives it, since running pods have that address for life.
import { fenced, hasStatus, type LinkContext, type Outcome, SERVICE, SYSTEM_NAMESPACE } from "podferry";
import { ANNOTATION, TENANT_DNS, TIMERS } from "podferry/policy";
import { recorded, update } from "./keep.ts";
import { dnsService } from "./objects.ts";

/** `wokenAt` is the time of the event, which for a missing Service is that of its deletion. */
export async function keepAddress(wokenAt: string, context: LinkContext): Promise<Outcome> {
  const { link, host, target } = context;
  const metadata = { name: link.tenant };
  const told = await fenced(TENANT_DNS, metadata, host, context);
  const namespace = await target.namespace(SYSTEM_NAMESPACE);
  const noted = namespace.metadata.annotations?.[ANNOTATION.dnsAddress];
  const wanted = dnsService();
  const { object: current } = await host.get(SERVICE, wanted.metadata);
  if (!current) {
    await create(noted ?? told.current?.address, wokenAt, context);
    return { waitingFor: "the DNS Service to have an address" };
  }
  const address = current.spec.clusterIP ?? "";
  if (address !== noted)
    await target.patch(namespace, { metadata: { annotations: { [ANNOTATION.dnsAddress]: address } } });
  await told.emit({ ...TENANT_DNS, metadata, address });
  return update(current, wanted, context);
}

async function create(
  clusterIP: string | undefined,
  wokenAt: string,
  { link, log, now, target }: LinkContext,
): Promise<void> {
  const wanted = recorded(dnsService());
  try {
    await target.create({ ...wanted, spec: { ...wanted.spec, clusterIP } });
  } catch (error) {
    const isLost =
      clusterIP && hasStatus(error, 422) && now.getTime() - Date.parse(wokenAt) > TIMERS.dnsAddressPatienceMs;
    if (!isLost) throw error;
    log.warn(
      `${link.host} no longer has ${clusterIP} free for the DNS of ${link.tenant}: restart the pods that still use it`,
    );
    await target.create(wanted);
  }
}
