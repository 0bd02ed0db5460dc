// The addresses inside the sandbox's own network namespace.

/** The node's, the tenant API server's and podferry's. */
export const LAB_ADDRESS = "10.213.0.1";
/** The host's API server sits at its Service's own address, so that pods reach it without kube-proxy. */
export const HOST_API_ADDRESS = "10.96.0.1";
export const API_PORT = 443;
export const POD_RANGE = "10.214.0.0/24";
