import type { Container, Pod } from "../../k8s/mod.ts";
import { lastWritten } from "../../policy/mod.ts";

/**
 * The containers of a host pod that are the tenant's. Those that the host added, by a webhook, the link's patch or
 * `kubectl debug`, may hold the host's secrets or privileges.
 */
export function ownContainers(hostPod: Pod): string[] {
  const { containers, initContainers = [], ephemeralContainers = [] } = hostPod.spec;
  const record = lastWritten(hostPod);
  const askedFor = [...initContainers, ...containers].filter(({ name }) => `image/${name}` in record);
  return [...askedFor, ...ephemeralContainers].filter(pointsAtTenantApi).map(({ name }) => name);
}

/** pod-forward points each of the tenant's containers at the tenant's API, and no other. */
function pointsAtTenantApi({ env = [] }: Pick<Container, "env">): boolean {
  return env.some(({ name }) => name === "KUBERNETES_PORT_443_TCP_ADDR");
}
