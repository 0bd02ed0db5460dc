import { expect, test } from "vitest";
import { AUTHORITY, identityFor } from "../../test/support/expose-samples.ts";
import { whyNotServed } from "./certificates.ts";

const good = await identityFor("shop.dev.example");
const foreign = await identityFor("shop.vip.example");
const issuer = await AUTHORITY.intermediate("R11");
const issued = await issuer.issue("CN=shop.dev.example");
const OUTSIDE = "outside expose.hostnames";

function why({ cert, key }) {
  return whyNotServed({ certificate: btoa(cert), key: btoa(key) }, ["*.dev.example", "dev.org"]);
}

test.for([
  ["several names", await identityFor("dev.org", "*.dev.example", "A.B.Dev.Example")],
  ["a chain", { ...issued, cert: issued.cert + issuer.cert + AUTHORITY.cert }],
  ["a common name that is a description", await AUTHORITY.issue("CN=Example Origin Certificate", ["dev.org"])],
  ["no common name", await AUTHORITY.issue("O=Shop", ["dev.org"])],
  ["comments and CRLF", { ...good, cert: `subject=shop\n${good.cert}`.replaceAll("\n", "\r\n") }],
  [
    "a curve's parameters before the key",
    { ...good, key: `-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n${good.key}` },
  ],
])("a key pair with %s is served", ([, identity]) => {
  expect(why(identity)).toBeUndefined();
});

test.for([
  ["a foreign alternative name", await identityFor("shop.dev.example", "shop.vip.example"), OUTSIDE],
  ["a foreign common name", await AUTHORITY.issue("CN=shop.vip.example", ["dev.org"]), OUTSIDE],
  ["a second common name", await AUTHORITY.issue("CN=dev.org, CN=shop.vip.example"), OUTSIDE],
  ["a name inside a description", await AUTHORITY.issue("CN=a b\\,intranet", ["dev.org"]), OUTSIDE],
  ["a common name of one label", await AUTHORITY.issue("CN=intranet", ["dev.org"]), OUTSIDE],
  ["a wider wildcard", await identityFor("dev.org", "*.example"), OUTSIDE],
  ["two names in one", await identityFor("dev.org", "vip.example, DNS:a.dev.example"), OUTSIDE],
  ["an address", await identityFor("dev.org", "192.0.2.1"), OUTSIDE],
  ["a foreign certificate further down", { ...good, cert: good.cert + foreign.cert }, OUTSIDE],
  ["no name", await AUTHORITY.issue("O=Shop"), "has no hostname"],
  ["the key of a later certificate", { cert: good.cert + issuer.cert, key: issuer.key }, "is not the key of the first"],
  ["a certificate beside the key", { ...good, key: good.key + foreign.cert }, "not one private key"],
  ["a key that is none", { ...good, key: good.key.replace(/\n.{8}/, "\n") }, "not one private key"],
  [
    "a block of another type",
    { ...good, cert: foreign.cert.replaceAll("CERT", "TRUSTED CERT") + good.cert },
    "not a chain",
  ],
  ["a damaged certificate", { ...good, cert: good.cert.replace(/\n.{8}/, "\n") }, "not a chain"],
  ["no PEM", { ...good, cert: "a certificate" }, "not a chain"],
  ["too long a chain", { ...good, cert: good.cert.repeat(11) }, "not a chain"],
  ["too many bytes", { ...good, cert: good.cert + "\n".repeat(50_000) }, "48 KiB at most"],
  ["no key", { ...good, key: "" }, "needs a tls.crt and a tls.key"],
])("a key pair with %s is refused", ([, identity, reason]) => {
  expect(why(identity)).toContain(reason);
});
