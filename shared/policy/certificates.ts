// A controller serves a certificate for every name in it, whichever Ingress has brought it. So each must be the tenant's.
import { createPrivateKey, X509Certificate } from "node:crypto";
import type { KeyPair } from "../protocol/mod.ts";
import { isHostnameWithin } from "./hostnames.ts";
import { LONGEST_KEY_PAIR } from "./ingresses.ts";

const LONGEST_CHAIN = 10;
const CERTIFICATE_BLOCK = /^-----BEGIN CERTIFICATE-----$[^-]+^-----END CERTIFICATE-----$/gm;
const BLOCK_START = "-----BEGIN";

/** A common name such as "Example Origin Certificate". It has no comma, at which Traefik splits it into names. */
const DESCRIPTION = /^[\w()'-]+( [\w()'-]+)+$/;

/** Why a host must not serve a key pair for a tenant that has these hostname patterns. */
export function whyNotServed(
  { certificate, key }: Omit<KeyPair, "secretName">,
  patterns: string[],
): string | undefined {
  if (!certificate || !key || certificate.length + key.length > LONGEST_KEY_PAIR) {
    return `it needs a tls.crt and a tls.key, of ${(LONGEST_KEY_PAIR * 0.75) / 1024} KiB at most together`;
  }
  const chain = parseChain(decoded(certificate));
  if (!chain) return `its tls.crt is not a chain of 1 to ${LONGEST_CHAIN} certificates in PEM`;
  const hasKey = keyTest(decoded(key));
  if (!hasKey) return "its tls.key is not one private key in PEM";
  const [leaf] = chain;
  if (!leaf || !hasKey(leaf)) return "its tls.key is not the key of the first certificate in its tls.crt";
  if (namesOf(leaf).length === 0) return "its certificate has no hostname";

  // An issuer's common name is no hostname, and nothing can be served under it without its key.
  const names = chain.flatMap((each) => (hasKey(each) ? namesOf(each) : alternativeNamesOf(each)));
  const foreign = names.find((name) => !isHostnameWithin(patterns, name.toLowerCase()));
  if (foreign === undefined) return undefined;
  return `its certificate is also for ${JSON.stringify(foreign.slice(0, 253))}, which is outside expose.hostnames`;
}

function decoded(base64: string): string {
  return Buffer.from(base64, "base64").toString("latin1");
}

/** A block of another type, or one that only a more lenient parser would read, might hide a certificate. */
function parseChain(pem: string): X509Certificate[] | undefined {
  const count = pem.split(BLOCK_START).length - 1;
  if (count === 0 || count > LONGEST_CHAIN) return undefined;
  const blocks = pem.match(CERTIFICATE_BLOCK) ?? [];
  try {
    return blocks.length === count ? blocks.map((block) => new X509Certificate(block)) : undefined;
  } catch {
    return undefined;
  }
}

/** Some controllers join both files into one, so a key's must hold no certificate and no second key. */
function keyTest(pem: string): ((certificate: X509Certificate) => boolean) | undefined {
  const [block = "", ...others] = pem
    .split(BLOCK_START)
    .slice(1)
    .filter((each) => !each.startsWith(" EC PARAMETERS-----"));
  if (others.length > 0 || !/^ (RSA |EC )?PRIVATE KEY-----/.test(block)) return undefined;
  try {
    const key = createPrivateKey({ key: BLOCK_START + block, passphrase: "" });
    return (certificate) => certificate.checkPrivateKey(key);
  } catch {
    return undefined;
  }
}

function namesOf(certificate: X509Certificate): string[] {
  const commonNames = [certificate.toLegacyObject().subject?.CN ?? []].flat();
  return [...alternativeNamesOf(certificate), ...commonNames.filter((name) => !DESCRIPTION.test(name))];
}

/** An address counts too, since a controller may choose by it for a client that gives no name. */
function alternativeNamesOf({ subjectAltName = "" }: X509Certificate): string[] {
  // Node escapes a comma within a name.
  return subjectAltName.split(", ").flatMap((entry) => /^(?:DNS|IP Address):(.*)$/s.exec(entry)?.[1] ?? []);
}
