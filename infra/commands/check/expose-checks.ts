import { GATEWAY, hasStatus, INGRESS_CLASS, type Kind, parseKey, UnknownKindError } from "../../../shared/k8s/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import { howToAllowInspection, withTimeout } from "../inspect/mod.ts";
import { type Finding, ok, type Setup, warning } from "./finding.ts";

/** Checks that the host has the IngressClass and the Gateways that the link names. */
export async function waysIn({ host, expose = {} }: LinkConfig, { scope }: Setup): Promise<Finding[]> {
  if (!scope.sees(host)) return [];
  const look = async (kind: Kind, name: string, key: string): Promise<Finding> => {
    const named = `${kind.kind} ${name}`;
    try {
      const found = await scope.client(host).get(kind, parseKey(name), { metadataOnly: true, ...withTimeout() });
      if (found) return ok(`${host} has the ${named}`);
    } catch (error) {
      if (hasStatus(error, 403)) {
        return warning(
          `could not look for the ${named}: these credentials may not read it in ${host}`,
          howToAllowInspection(host),
        );
      }
      if (!(error instanceof UnknownKindError)) throw error;
    }
    return warning(
      `${host} has no ${named}, so nothing may serve what is carried there`,
      `make it, or correct the link's ${key}`,
    );
  };
  const { ingressClass, gateways = [], hostnames = [] } = expose;
  const hasNoHostname = (ingressClass || gateways.length > 0) && hostnames.length === 0;
  const fix = 'give the link expose.hostnames, such as "*.{tenant}.apps.example"';
  return Promise.all([
    ...(hasNoHostname ? [warning("the link has no hostname, so every Ingress and route is refused", fix)] : []),
    ...(ingressClass ? [look(INGRESS_CLASS, ingressClass, "expose.ingressClass")] : []),
    ...gateways.map((gateway) => look(GATEWAY, gateway, "expose.gateways")),
  ]);
}
