// The DNS Service. Its address outlives it, since running pods have that address for life.
import { fenced, hasStatus, type LinkContext, type Outcome, SERVICE, SYSTEM_NAMESPACE } from "podferry";
import { ANNOTATION, isIpAddress, TENANT_DNS, TIMERS } from "podferry/policy";
import { recorded, update } from "./keep.ts";
import { dnsService } from "./objects.ts";

/** `wokenAt` is the time of the event, which for a missing Service is that of its deletion. */
export async function keepAddress(wokenAt: string, context: LinkContext): Promise<Outcome> {
  const { link, log, now, host, target } = context;
  const metadata = { name: link.tenant };
  const tenantDns = await fenced(TENANT_DNS, metadata, host, context);
  const namespace = await target.namespace(SYSTEM_NAMESPACE);
  const noted = namespace.metadata.annotations?.[ANNOTATION.dnsAddress];
  const note = async (address: string): Promise<void> => {
    if (address !== noted)
      await target.patch(namespace, { metadata: { annotations: { [ANNOTATION.dnsAddress]: address } } });
  };
  const wanted = dnsService();
  const { object: current } = await host.get(SERVICE, wanted.metadata);
  const address = current?.spec.clusterIP ?? "";
  if (current && isIpAddress(address)) {
    await note(address);
    await tenantDns.emit({ ...TENANT_DNS, metadata, address });
    return update(current, wanted, context);
  }

  // One that an edit has made an ExternalName, or headless, must be made again.
  if (current) await target.delete(current);
  const former = noted ?? tenantDns.current?.address;
  try {
    await create(former, context);
  } catch (error) {
    if (!former || !hasStatus(error, 422)) throw error;
    // Another Service may have the address now, so new pods wait, and only the namespace remembers it.
    await note(former);
    await tenantDns.retract();
    if (now.getTime() - Date.parse(wokenAt) <= TIMERS.dnsAddressPatienceMs) throw error;
    log.warn(
      `${link.host} no longer has ${former} free for the DNS of ${link.tenant}: restart the pods that still use it`,
    );
    await create(undefined, context);
  }
  return { waitingFor: "the DNS Service to have an address" };
}

function create(clusterIP: string | undefined, { target }: LinkContext): Promise<void> {
  const wanted = recorded(dnsService());
  return target.create({ ...wanted, spec: { ...wanted.spec, clusterIP } });
}
