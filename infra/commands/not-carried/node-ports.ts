import { SERVICE } from "../../../shared/k8s/mod.ts";
import { opensNodePorts } from "../../../shared/policy/mod.ts";
import type { Gap } from "./gap.ts";
import type { Subject } from "./subject.ts";

/** The NodePort Services of forwarded pods whose ports are not open on the host's nodes. */
export function nodePortGaps({ link, workloads }: Subject): Gap[] {
  const { host, expose } = link;
  const granted = expose?.nodePorts;
  const cause = granted
    ? {
        why: `a node port is outside ${granted.first}-${granted.last}`,
        fix: "give every port of the Service a nodePort in that range, or widen expose.nodePorts",
      }
    : {
        why: `${host} opens no node port for this link`,
        fix: "set expose.nodePorts in the config of both sites, and choose the Service's node ports within it",
      };
  return [...workloads.serving.values()]
    .filter((service) => service.spec.type === "NodePort" && !opensNodePorts(service, link))
    .map(({ metadata }) => ({ kind: SERVICE.kind, object: metadata, key: "expose.nodePorts", ...cause }));
}
