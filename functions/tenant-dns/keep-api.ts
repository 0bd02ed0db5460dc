// `kubernetes.default`: a Service with no selector, whose endpoints are the tenant's API server.
import { type LinkContext, type Outcome, SERVICE, type Service, SYSTEM_NAMESPACE } from "podferry";
import { ENDPOINT_SLICE, type EndpointSlice, parseIp } from "podferry/k8s";
import { API_SERVICE, isIpAddress, sliceLabels, TIMERS, whyForbiddenApiAddress } from "podferry/policy";
import { keep } from "./keep.ts";

const PORT_NAME = "https";

export async function keepApi(context: LinkContext): Promise<Outcome> {
  const { link, log, host, target } = context;
  const { hostname, port, protocol } = new URL(link.configuredApiServer ?? link.apiServer);
  const server = hostname.replace(/^\[|\]$/g, "");
  await keep(apiService(), context);
  const written = link.configuredApiServer ? server : hostAsWritten(link.apiServer);
  const addresses = isIpAddress(server) ? [written] : await context.resolve(server);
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
    const wanted = apiSlice(family, own, Number(port || (protocol === "http:" ? 80 : 443)));
    if (own.length > 0) {
      await keep(wanted, context);
      continue;
    }
    const { object: current } = await host.get(ENDPOINT_SLICE, wanted.metadata);
    if (current) await target.delete(current);
  }
  return isIpAddress(server) ? undefined : { againInMs: TIMERS.apiAddressRefreshMs };
}

/** A URL's parser reads `10.0244.0.91` as `10.164.0.91`, where other programs read another address, or none. */
function hostAsWritten(url: string): string {
  const [, bracketed, plain] = /\/\/(?:[^/]*@)?(?:\[(.*?)\]|([^:/?#]*))/.exec(url) ?? [];
  return bracketed ?? plain ?? url;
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
