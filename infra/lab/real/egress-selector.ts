import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";

/** In the sandbox's own `/run`, because the lab's folder may be too long for a socket's path. */
export const EGRESS_SOCKET = "/run/podferry-egress.sock";

const CONFIG = {
  apiVersion: "apiserver.k8s.io/v1beta1",
  kind: "EgressSelectorConfiguration",
  egressSelections: [
    { name: "cluster", connection: { proxyProtocol: "HTTPConnect", transport: { uds: { udsName: EGRESS_SOCKET } } } },
  ],
};

/** Returns the flag with which an API server sends podferry its traffic for webhooks, aggregated APIs and kubelets. */
export function writeEgressSelector(folder: string): string {
  const file = join(folder, "egress-selector.yaml");
  writeFileSync(file, stringify(CONFIG));
  return `--egress-selector-config-file=${file}`;
}
