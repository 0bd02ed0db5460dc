/** Where a process does not run what its config says. It changes as the process runs. */
export interface ConfigFaults {
  /** By cluster: why its kubeconfig or its key pair cannot be used. */
  unusable: Map<string, string>;
  /** Why the config that was last read is not the one in use. */
  refusedReload?: string;
}
