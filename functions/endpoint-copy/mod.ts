// A tenant's EndpointSlice → one on the host, with the endpoints that are elsewhere and that the host's pods can reach.
import { defineSync, type Link, Refusal } from "podferry";
import { ENDPOINT_SLICE, type EndpointSlice, pickEntries, SERVICE_NAME, SLICE_MANAGER } from "podferry/k8s";
import { isWithin, mayRoute, NETWORK_REASON, sliceLabels, whyNotRouted } from "podferry/policy";

const HEADLESS = "service.kubernetes.io/headless";
const SELECTING_CONTROLLER = "endpointslice-controller.k8s.io";
const MOST_NAMED = 3;

export default defineSync({
  kind: ENDPOINT_SLICE,
  from: "tenant",
  runsFor: mayRoute,

  where({ metadata: { namespace, labels } }) {
    const service = labels?.[SERVICE_NAME];
    return Boolean(service) && !(namespace === "default" && service === "kubernetes");
  },

  translate(source, { link }) {
    const { addressType, metadata, ports } = source;
    const endpoints = (source.endpoints ?? []).flatMap(({ addresses, conditions, hostname }) => {
      const routed = addresses.filter((address) => !whyLeftOut(source, address, link));
      return routed.length > 0 ? [{ addresses: routed, conditions, hostname }] : [];
    });
    if (endpoints.length === 0) return undefined;
    const labels = {
      ...pickEntries(metadata.labels, (key) => key === HEADLESS),
      ...sliceLabels(metadata.labels?.[SERVICE_NAME] ?? ""),
    };
    return {
      metadata: { labels, annotations: {} },
      addressType,
      endpoints,
      ports: (ports ?? []).map(({ name, port, protocol, appProtocol }) => ({ name, port, protocol, appProtocol })),
    };
  },

  warning(source, { link }) {
    // The copy of the Service selects the pods on this host by itself.
    const isSelected = source.metadata.labels?.[SLICE_MANAGER] === SELECTING_CONTROLLER;
    const addresses = (source.endpoints ?? []).flatMap((endpoint) => endpoint.addresses);
    const causes = addresses.flatMap((address) => {
      const why = whyLeftOut(source, address, link);
      return why && !(isSelected && isWithin(link.hostRanges ?? [], address)) ? [`${address} ${why}`] : [];
    });
    if (causes.length === 0) return undefined;
    const more = causes.length > MOST_NAMED ? `, and ${causes.length - MOST_NAMED} more` : "";
    const message = `pods on ${link.host} do not get all of these endpoints: ${causes.slice(0, MOST_NAMED).join("; ")}${more}`;
    return new Refusal(NETWORK_REASON.endpointRefused, message);
  },

  mustRecreate: (current, wanted) => current.addressType !== wanted.addressType,
});

function whyLeftOut({ addressType }: EndpointSlice, address: string, link: Link): string | undefined {
  return addressType === "FQDN" ? "is a name, and only IP addresses are carried" : whyNotRouted(address, link);
}
