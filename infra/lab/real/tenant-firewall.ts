import { runToEnd } from "../../programs/mod.ts";
import type { Lab } from "../lab.ts";
import { POD_RANGE } from "./network.ts";

/** The tenant's API server and podferry share the node's network, so this group ID is what tells them apart. */
export const TENANT_GID = 10215;

// The chain comes after kube-proxy's, so it also sees the connections that were made to a Service's address.
const RULES = `table ip podferry-lab {
  chain output {
    type filter hook output priority filter;
    meta skgid ${TENANT_GID} ip daddr ${POD_RANGE} ct direction original reject;
  };
}`;

/** Keeps the tenant's site from dialling the host's pods, as between clusters whose networks are not routed. */
export async function startTenantFirewall(lab: Lab): Promise<void> {
  await runToEnd(await lab.program("nft"), [RULES]);
}
