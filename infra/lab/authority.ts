import "reflect-metadata";
import { KeyObject, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";

/** A certificate and its private key, in PEM. */
export interface Identity {
  cert: string;
  key: string;
}

export interface Authority extends Identity {
  /** An identity for a client or, given the names and addresses that it answers to, a server too. */
  issue(subject: string, hosts?: string[]): Promise<Identity>;
  /** An authority that this one signs. */
  intermediate(name: string): Promise<Authority>;
}

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const HOUR_MS = 3_600_000;

interface Signer {
  subject: string;
  key: webcrypto.CryptoKey;
}

/** A new certificate authority: a root, unless a signer is given. Subjects are written as `CN=admin, O=system:masters`. */
export async function createAuthority(name: string, signer?: Signer): Promise<Authority> {
  const keys = await newKeys();
  const validity = { notBefore: new Date(Date.now() - HOUR_MS), notAfter: new Date(Date.now() + 365 * 24 * HOUR_MS) };
  const own = await x509.X509CertificateGenerator.create({
    subject: `CN=${name}`,
    issuer: signer?.subject ?? `CN=${name}`,
    publicKey: keys.publicKey,
    signingKey: signer?.key ?? keys.privateKey,
    signingAlgorithm: ALGORITHM,
    ...validity,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });

  async function issue(subject: string, hosts: string[] = []): Promise<Identity> {
    const { publicKey, privateKey } = await newKeys();
    const names = hosts.map((value) => ({ type: isIP(value) ? ("ip" as const) : ("dns" as const), value }));
    const certificate = await x509.X509CertificateGenerator.create({
      subject,
      issuer: own.subject,
      publicKey,
      signingKey: keys.privateKey,
      signingAlgorithm: ALGORITHM,
      ...validity,
      extensions: [
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth, x509.ExtendedKeyUsage.serverAuth]),
        await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey),
        ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : []),
      ],
    });
    return toIdentity(certificate, privateKey);
  }

  const intermediate = (child: string) => createAuthority(child, { subject: own.subject, key: keys.privateKey });
  return { ...toIdentity(own, keys.privateKey), issue, intermediate };
}

function newKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
}

function toIdentity(certificate: x509.X509Certificate, privateKey: webcrypto.CryptoKey): Identity {
  // Kubernetes derives the public half of a token-signing key only from SEC 1, not from PKCS #8.
  const key = KeyObject.from(privateKey).export({ type: "sec1", format: "pem" });
  return { cert: `${certificate.toString("pem")}\n`, key: key.toString() };
}
