import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { createAuthority, type Identity } from "./authority.ts";

export interface IdentityFiles {
  certFile: string;
  keyFile: string;
}

/** A cluster's keys, as files. One authority signs for its server and its clients. */
export interface Credentials {
  authority: IdentityFiles;
  serving: IdentityFiles;
  /** What the API server shows to kubelets. */
  kubeletClient: IdentityFiles;
  tokenSigningKeyFile: string;
  /** The path of an administrator's self-contained kubeconfig, with one context that is named after the cluster. */
  kubeconfig: string;
}

const IN_CLUSTER_NAMES = [
  "kubernetes",
  "kubernetes.default",
  "kubernetes.default.svc",
  "kubernetes.default.svc.cluster.local",
];

export async function writeCredentials(
  folder: string,
  name: string,
  server: URL,
  serviceRange: string,
): Promise<Credentials> {
  mkdirSync(join(folder, name), { recursive: true });
  const write = (path: string, content: string): string => {
    writeFileSync(join(folder, path), content, { mode: 0o600 });
    return join(folder, path);
  };
  const save = (role: string, { cert, key }: Identity): IdentityFiles => ({
    certFile: write(`${name}/${role}.crt`, cert),
    keyFile: write(`${name}/${role}.key`, key),
  });

  // The `kubernetes` Service has the first address of the range.
  const serviceAddress = serviceRange.replace(/0\/\d+$/, "1");
  const authority = await createAuthority(`podferry-lab-${name}`);
  const admin = await authority.issue("CN=admin, O=system:masters");
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    contexts: [{ name, context: { cluster: name, user: name } }],
    clusters: [{ name, cluster: { server: server.origin, "certificate-authority-data": btoa(authority.cert) } }],
    users: [{ name, user: { "client-certificate-data": btoa(admin.cert), "client-key-data": btoa(admin.key) } }],
  };
  return {
    authority: save("ca", authority),
    serving: save(
      "serving",
      await authority.issue("CN=kube-apiserver", [server.hostname, serviceAddress, ...IN_CLUSTER_NAMES]),
    ),
    kubeletClient: save("kubelet-client", await authority.issue("CN=kube-apiserver-kubelet-client, O=system:masters")),
    tokenSigningKeyFile: write(`${name}/tokens.key`, (await authority.issue("CN=tokens")).key),
    kubeconfig: write(`${name}.kubeconfig`, stringify(kubeconfig, { lineWidth: 0 })),
  };
}
