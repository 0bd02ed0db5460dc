// What the commands that look at a running system have in common.
export { identityOf } from "./identity.ts";
export { kubeletEndpointOf } from "./kubelet-endpoint.ts";
export { lentNodesOf } from "./lent-nodes.ts";
export { briefly, heartbeatsOf, SCOPE_OPTIONS, Scope } from "./scope.ts";
export {
  describeUnforwarded,
  HOW_TO_KEEP_OFF,
  harmOf,
  type UnforwardedWorkload,
  unforwardedWorkloads,
} from "./unforwarded.ts";
