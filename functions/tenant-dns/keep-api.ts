// `kubernetes.default`: a Service with no selector, whose endpoints are the tenant's API server.
import { type LinkContext, type Outcome, SERVICE, type Service, SYSTEM_NAMESPACE } from "podferry";
import { ENDPOINT_SLICE, type EndpointSlice, parseIp } from "podferry/k8s";
import { API_SERVICE, apiEndpointOf, sliceLabels, TIMERS, whyForbiddenApiAddress } from "podferry/policy";
import { keep } from "./keep.ts";

const PORT_NAME = "https";

export async function keepApi(context: LinkContext): Promise<Outcome> {
  const { link, log, host, target } = context;
  const { server, port, isName } = apiEndpointOf(link, link.apiServer);
  await keep(apiService(), context);
  const addresses = isName ? await context.resolve(server) : [server];
  const allowed = addresses.filter((address) => {
    const why = whyForbiddenApiAddress(address, link);
    if (why)
      log.warn(
        `kubernetes.default does not lead to ${address}, which ${why}: set clusters.${link.tenant}.apiServer in ${link.host}'s config`,
      );
    return !why;
  });
  for (const family of ["IPv4", "IPv6"]) {
    const own = allowed.filter((address) => parseIp(address)?.family === family);
    const wanted = apiSlice(family, own, port);
    if (own.length > 0) {
      await keep(wanted, context);
      continue;
    }
    const { object: current } = await host.get(ENDPOINT_SLICE, wanted.metadata);
    if (current) await target.delete(current);
  }
  return isName ? { againInMs: TIMERS.apiAddressRefreshMs } : undefined;
}

function apiService(): Service {
  const spec = { ipFamilyPolicy: "PreferDualStack", ports: [{ name: PORT_NAME, port: 443 }] };
  return { ...SERVICE, metadata: { namespace: SYSTEM_NAMESPACE, name: API_SERVICE }, spec };
}

function apiSlice(addressType: string, addresses: string[], port: number): EndpointSlice {
  const name = `${API_SERVICE}-${addressType.toLowerCase()}`;
  return {
    ...ENDPOINT_SLICE,
    metadata: { namespace: SYSTEM_NAMESPACE, name, labels: sliceLabels(API_SERVICE) },
    addressType,
    ports: [{ name: PORT_NAME, port }],
    endpoints: addresses.map((address) => ({ addresses: [address], conditions: { ready: true } })),
  };
}
