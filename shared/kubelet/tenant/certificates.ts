// Makes self-signed serving certificates and signing requests. The private key never leaves the process.
import "reflect-metadata";
import { KeyObject, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";
import type { KeyPair } from "./key-pair.ts";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;

export async function selfSigned(address: string): Promise<KeyPair> {
  const { keys, key } = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: "CN=podferry",
    keys,
    signingAlgorithm: ALGORITHM,
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 3650 * DAY_MS),
    extensions: [validFor([address]), new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth])],
  });
  return { cert: certificate.toString("pem"), key };
}

/** The subject has the form on which the signer `kubernetes.io/kubelet-serving` insists. */
export async function certificateRequest(addresses: string[]): Promise<{ request: string; key: string }> {
  const { keys, key } = await newKeys();
  const request = await x509.Pkcs10CertificateRequestGenerator.create({
    name: "O=system:nodes, CN=system:node:podferry",
    keys,
    signingAlgorithm: ALGORITHM,
    extensions: [validFor(addresses)],
  });
  return { request: request.toString("pem"), key };
}

function validFor(addresses: string[]): x509.Extension {
  return new x509.SubjectAlternativeNameExtension(
    addresses.map((value) => ({ type: isIP(value) ? "ip" : "dns", value })),
  );
}

async function newKeys(): Promise<{ keys: webcrypto.CryptoKeyPair; key: string }> {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  return { keys, key: KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }).toString() };
}
