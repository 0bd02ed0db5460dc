// A tenant's Services → their copies on the host, which last as long as they do.
import { defineSync, keyOf, SERVICE } from "podferry";
import { mergePatch } from "podferry/k8s";
import {
  copiesAllServices,
  isApiServerService,
  isCarriedBalancer,
  mayBeBalancer,
  withoutBalancer,
} from "podferry/policy";
import { comparedSpecs, grantedSpec, releaseOfPorts, withoutRefusedGrant } from "./grants.ts";
import { ANY_FAMILIES, canBecome, familiesPatch, familiesToAsk, hostSpec, portableSpec } from "./spec.ts";

export default defineSync({
  kind: SERVICE,
  from: "tenant",
  select: "namespacesWithPods",
  evenWithoutPods: copiesAllServices,
  confidential: true,
  holdsPods: true,

  translate(source, { link }) {
    if (isApiServerService(SERVICE, keyOf(source.metadata))) return undefined;
    const spec = { ...hostSpec(source, link), ...familiesToAsk(source), ...grantedSpec(source, link) };
    return { metadata: { labels: {}, annotations: {} }, spec };
  },

  mustRecreate: (current, wanted) =>
    current.metadata.deletionTimestamp !== undefined || !canBecome(current, portableSpec(wanted)),

  changes(current, wanted, { link, source = wanted }) {
    const staysBalancer = Boolean(link.expose?.loadBalancers) && mayBeBalancer(source, link);
    // The copy's own event brings any further change.
    if (isCarriedBalancer(current) && !staysBalancer) return withoutBalancer(current);
    const release = releaseOfPorts(current, source, link);
    if (release) return { spec: release };
    const spec = { ...mergePatch(...comparedSpecs(current, wanted, source, link)), ...familiesPatch(current, wanted) };
    return Object.keys(spec).length > 0 ? { spec } : undefined;
  },

  ifRefused(wanted, { status, message }) {
    // A host tells which IP families it has only by refusing one that it lacks.
    if (status === 422 && message.includes("spec.ipFamilies") && wanted.spec.ipFamilies) {
      return { ...wanted, spec: { ...wanted.spec, ipFamilies: undefined, ...ANY_FAMILIES } };
    }
    // The name must work even if a granted port or address is refused. Adding that is tried again, and shows in `status`.
    const spec = withoutRefusedGrant(wanted, message);
    return spec && { ...wanted, spec };
  },
});
