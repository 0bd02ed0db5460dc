// What the commands that look at a running system have in common.
export { identityOf } from "./identity.ts";
export { kubeletEndpointOf } from "./kubelet-endpoint.ts";
export { briefly, heartbeatsOf, SCOPE_OPTIONS, Scope } from "./scope.ts";
