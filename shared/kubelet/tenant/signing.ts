import { X509Certificate } from "node:crypto";
import { backOff, pause } from "../../async/mod.ts";
import { type Logger, messageOf } from "../../diagnostics/mod.ts";
import type { Kind, KubeObject } from "../../k8s/mod.ts";
import type { KubeClient } from "../../kube/mod.ts";
import { addressesOf } from "../../kube/mod.ts";
import { certificateRequest } from "./certificates.ts";
import type { KeyPair } from "./key-pair.ts";

type SigningRequest = KubeObject & {
  spec: { request: string; signerName: string; usages: string[] };
  status?: { certificate?: string; conditions?: { type: string; message?: string }[] };
};

export interface Signing {
  tenant: KubeClient;
  signerName: string;
  address: string;
  log: Logger;
}

const SIGNING_REQUEST: Kind<SigningRequest> = {
  apiVersion: "certificates.k8s.io/v1",
  kind: "CertificateSigningRequest",
};
const POLL_MS = 2000;
/** A signer issues a certificate within seconds of the approval, if it means to. */
const ISSUE_TIMEOUT_MS = 30_000;
const RENEW_AT_SHARE = 0.8;

/** Gets a certificate from the tenant's signer, and a new one before that runs out, until the signal aborts. */
export async function keepSigned(signing: Signing, use: (pair: KeyPair) => void, signal: AbortSignal): Promise<void> {
  let failures = 0;
  while (!signal.aborted) {
    try {
      const pair = await getSigned(signing, signal);
      const { validFrom, validTo } = new X509Certificate(pair.cert);
      use(pair);
      failures = 0;
      signing.log.info(`the kubelet API has a signed certificate, valid until ${validTo}`);
      const renewAt = Date.parse(validFrom) + (Date.parse(validTo) - Date.parse(validFrom)) * RENEW_AT_SHARE;
      // One timer cannot span months.
      do await pause(60_000, signal);
      while (Date.now() < renewAt && !signal.aborted);
    } catch (error) {
      if (!signal.aborted) signing.log.error(`the kubelet API got no signed certificate: ${messageOf(error)}`);
      failures++;
      await pause(backOff(failures, 10_000, 900_000), signal);
    }
  }
}

async function getSigned({ tenant, signerName, address, log }: Signing, signal: AbortSignal): Promise<KeyPair> {
  // Mirrors also name the IP that a name resolves to, and an API server may dial either.
  const [ip = address] = await addressesOf(address).catch(() => []);
  const { request, key } = await certificateRequest([...new Set([address, ip])]);
  const { metadata } = await tenant.create<SigningRequest>({
    ...SIGNING_REQUEST,
    metadata: { name: "", generateName: "podferry-kubelet-" },
    spec: { request: btoa(request), signerName, usages: ["digital signature", "server auth"] },
  });
  log.warn(
    `the kubelet API waits for its certificate: in ${tenant.name}, kubectl certificate approve ${metadata.name}`,
  );
  let approvedAt: number | undefined;
  let hasLogged = false;
  for (;;) {
    await pause(POLL_MS, signal);
    signal.throwIfAborted();
    // A failed read does not abandon the request, because someone may be about to approve it.
    const current = await tenant.get(SIGNING_REQUEST, metadata, { signal }).catch(() => ({ status: undefined }));
    if (!current) throw new Error(`its signing request ${metadata.name} is gone`);
    if (current.status?.certificate) return { cert: atob(current.status.certificate), key };
    const refusal = current.status?.conditions?.find(({ type }) => type === "Denied" || type === "Failed");
    if (refusal) throw new Error(`its signing request ${metadata.name} is ${refusal.type}: ${refusal.message}`);

    if (current.status?.conditions?.some(({ type }) => type === "Approved")) approvedAt ??= Date.now();
    if (hasLogged || approvedAt === undefined || Date.now() - approvedAt < ISSUE_TIMEOUT_MS) continue;
    hasLogged = true;
    log.error(
      `the kubelet API's signing request ${metadata.name} is approved, but ${signerName} has issued no certificate in ${ISSUE_TIMEOUT_MS / 1000} s. Some clusters, such as EKS, sign only for their own nodes: in clusters.${tenant.name}.kubelet.tls, name another signer, or give certFile and keyFile`,
    );
  }
}
