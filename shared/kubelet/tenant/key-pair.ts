import { readFileSync } from "node:fs";
import { createSecureContext } from "node:tls";
import { messageOf, UsageError } from "../../diagnostics/mod.ts";

/** A certificate and its private key, in PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

export function readKeyPair(tenant: string, { certFile, keyFile }: { certFile: string; keyFile: string }): KeyPair {
  try {
    const pair = { cert: readFileSync(certFile, "utf8"), key: readFileSync(keyFile, "utf8") };
    if (!pair.cert || !pair.key) throw new Error("a file is empty");
    createSecureContext(pair);
    return pair;
  } catch (error) {
    throw new UsageError(
      `clusters.${tenant}.kubelet.tls must name a certificate and its key, in PEM: ${messageOf(error)}`,
    );
  }
}
