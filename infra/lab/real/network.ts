// The addresses inside the sandbox's own network namespace.

/** The node's. The host's CoreDNS and Traefik listen here too. */
export const NODE_ADDRESS = "10.213.0.1";
export const HOST_API_ADDRESS = "10.213.0.2";
const HOST_MACHINE_RANGE = "10.213.0.0/24";
export const POD_RANGE = "10.214.0.0/24";
export const HOST_SERVICE_RANGE = "10.96.0.0/16";
export const HOST_RANGES = [HOST_MACHINE_RANGE, POD_RANGE, HOST_SERVICE_RANGE];

/** The tenant API server's and podferry's. It is outside the host's ranges, as on a site of the tenant's own. */
export const TENANT_ADDRESS = "10.215.0.1";
export const TENANT_SERVICE_RANGE = "10.97.0.0/16";

export const API_PORT = 443;
export const CLUSTER_DOMAIN = "cluster.local";
