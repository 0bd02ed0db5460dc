import { GATEWAY, groupOf, guessPlural, INGRESS_CLASS, type Kind } from "../../../shared/k8s/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import { WEBHOOK_CONFIGURATIONS } from "../inspect/mod.ts";
import { COUNTED_KINDS } from "../not-carried/mod.ts";
import type { Permission } from "./permission.ts";

/** What `check` and `status` read in a cluster, and `up` may not need. Without it they say that they could not look. */
export function inspectionPermissions(links: LinkConfig[], cluster: string): Permission[] {
  const hosted = links.filter(({ host }) => host === cluster);
  const listed = links.some(({ tenant }) => tenant === cluster) ? [...COUNTED_KINDS, ...WEBHOOK_CONFIGURATIONS] : [];
  return [
    ...listed.map((kind) => allowing("list", kind)),
    ...(hosted.some(({ expose }) => expose?.ingressClass) ? [allowing("get", INGRESS_CLASS)] : []),
    ...(hosted.some(({ expose }) => expose?.gateways?.length) ? [allowing("get", GATEWAY)] : []),
  ];
}

function allowing(verb: string, kind: Kind): Permission {
  return { group: groupOf(kind), resource: guessPlural(kind), verbs: [verb], neededBy: ["check and status"] };
}
