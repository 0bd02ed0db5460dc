// What the commands that look at a running system have in common.
export { identityOf } from "./identity.ts";
export { kubeletEndpointOf } from "./kubelet-endpoint.ts";
export { briefly, heartbeatsOf, VANTAGE_OPTIONS, Vantage } from "./vantage.ts";
