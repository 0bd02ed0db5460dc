import { defineFunction, defineSync, SECRET } from "podferry";
import { INGRESS, INGRESS_CLASS } from "podferry/k8s";
import { INGRESS_CERTIFICATES, SYNC_VERDICT } from "podferry/policy";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import { identityFor, sampleIngress, sampleService, tlsData, tlsSecret } from "../../test/support/expose-samples.ts";
import { certificateName } from "./host-ingress.ts";
import ingressCopy from "./mod.ts";

const EXPOSE = { ingressClass: "traefik", hostnames: ["*.dev.example"] };
const HOST = "shop.dev.example";
const CLASS = "kubernetes.io/ingress.class";
const named = (name, more = {}) => ({ namespace: "shop", name, ...more });
const ingress = (spec = {}, metadata = {}) => sampleIngress(named("shop", metadata), HOST, spec);
const pattern = (path) => ingress({ path, pathType: "ImplementationSpecific" });
const withTls = ingress({ tls: [{ hosts: [HOST], secretName: "tls" }] });
const EXTERNAL = { type: "ExternalName", externalName: "db.example" };
const AS_COPY = { labels: { "podferry.dev/copy": "true" } };
const good = await identityFor(HOST);

function scene({ expose = {}, ...contents } = {}) {
  const harness = createHarness(ingressCopy, { link: { expose: { ...EXPOSE, ...expose } }, ...contents });
  const change = async (side, object) => {
    await harness.change(side, object).catch(() => {});
    const [verdict] = await harness.host.list(SYNC_VERDICT);
    return {
      copy: await harness.host.get(INGRESS, named("shop")),
      secrets: await harness.host.list(SECRET),
      verdict: verdict && `${verdict.reason}: ${verdict.message}`,
    };
  };
  return { harness, change };
}

test("a copy has the host's class and the allowed annotations, and no label of the tenant's", async () => {
  const annotations = { [CLASS]: "east", "kubernetes.io/allowed": "yes", "example.test/snippet": "return 302" };
  const source = ingress({ ingressClassName: undefined }, { annotations, labels: { shard: "internal" } });
  const { copy } = await scene({ expose: { annotations: ["kubernetes.io/*"] } }).change("tenant", source);
  expect(copy.spec).toEqual({ ingressClassName: "traefik", rules: source.spec.rules });
  expect(Object.keys(copy.metadata.annotations)).toEqual(["kubernetes.io/allowed", "podferry.dev/written"]);
  expect(copy.metadata.labels.shard).toBeUndefined();
});

test.for([
  ["no class", ingress({ ingressClassName: undefined }), false, false],
  ["no class, with expose.default", ingress({ ingressClassName: undefined }), true, true],
  ["another class, with expose.default", ingress({ ingressClassName: "nginx" }), true, false],
  [
    "another in the annotation",
    ingress({ ingressClassName: undefined }, { annotations: { [CLASS]: "x" } }),
    true,
    false,
  ],
  ["the host's own class", ingress({ ingressClassName: "traefik" }), true, false],
  ["a regular expression", pattern("/api(/|$)(.*)\\.[a-z]{2,3}$"), false, true],
])("an Ingress with %s is carried or not", async ([, source, isDefault, isCarried]) => {
  const { copy, verdict } = await scene({ expose: { default: isDefault } }).change("tenant", source);
  expect([copy !== undefined, verdict]).toEqual([isCarried, undefined]);
});

const resource = { paths: [{ backend: { resource: { kind: "Bucket", name: "owners" } } }] };

test.for([
  ["a foreign hostname", sampleIngress(named("shop"), "shop.vip.example"), /^HostnameRefused: .*"shop.vip.example"/],
  ["a wider wildcard", sampleIngress(named("shop"), "*.example"), /^HostnameRefused/],
  ["a rule with no host", sampleIngress(named("shop"), undefined), /^HostnameRefused: it would match every host/],
  ["no rule", ingress({ rules: [], tls: [{ hosts: [HOST] }] }), /^HostnameRefused: it would match every host/],
  ["a foreign TLS host", ingress({ tls: [{ hosts: ["vip.example"] }] }), /^HostnameRefused/],
  ["a default backend", ingress({ defaultBackend: {} }), /^BackendRefused: spec.defaultBackend/],
  ["a resource backend", ingress({ rules: [{ host: HOST, http: resource }] }), /^BackendRefused: .*backend.resource/],
  ["a backend elsewhere", ingress({ to: "api@internal" }), /^FieldRefused: .*service.name/],
  ["a Secret elsewhere", ingress({ tls: [{ secretName: "edge/tls" }] }), /^FieldRefused: spec.tls\[0\].secretName/],
  ["an unknown field", ingress({ snippet: "" }), /^FieldRefused: spec.snippet/],
  ["too many rules", ingress({ rules: Array(257).fill({ host: HOST }) }), /^FieldRefused: spec.rules .* 256/],
  ...["/`) || Host(`vip", "/a;b", "/a\nb", "/a/..", "a", "/$host"].map((path) => [
    path,
    ingress({ path }),
    /^FieldRefused/,
  ]),
  ...['/" {', "/a|.*", "/a)|(b", "/[(]|[)]", "/\\(|\\)", "/a\\", "/$host", ".*"].map((path) => [
    path,
    pattern(path),
    /^FieldRefused/,
  ]),
])("an Ingress that is edited to have %j loses its copy", async ([, edited, why]) => {
  const { change } = scene();
  expect((await change("tenant", ingress())).copy).toBeDefined();
  const { copy, verdict } = await change("tenant", edited);
  expect(copy).toBeUndefined();
  expect(verdict).toMatch(why);
  expect(await change("tenant", ingress())).toMatchObject({ copy: { kind: "Ingress" }, verdict: undefined });
});

const ownClass = { ...INGRESS_CLASS, metadata: { name: "east" } };

test.for([
  ["an ExternalName", "host", sampleService(named("web", AS_COPY), EXTERNAL), /^BackendRefused: .*ExternalName/],
  ["a Service of the host's", "host", sampleService(named("web")), /^BackendRefused: .*did not make/],
  ["a class of the tenant's own", "tenant", ownClass, /^ClassNotServed/],
])("%s refuses an Ingress, whichever comes first", async ([, side, object, why]) => {
  const before = await scene({ [side]: [object] }).change("tenant", ingress());
  expect(before).toMatchObject({ copy: undefined, verdict: expect.stringMatching(why) });
  const { change } = scene();
  expect((await change("tenant", ingress())).copy).toBeDefined();
  expect((await change(side, object)).copy).toBeUndefined();
});

test("an ExternalName that has no copy yet is refused too", async () => {
  const { verdict } = await scene({ tenant: [sampleService(named("web"), EXTERNAL)] }).change("tenant", ingress());
  expect(verdict).toMatch(/^BackendRefused: .*ExternalName/);
});

test("a good Service wakes nothing", async () => {
  const { calls } = await scene().harness.change("host", sampleService(named("web", AS_COPY)));
  expect(calls).toEqual([]);
});

test("a certificate is served while it exists and passes, and is renewed in place", async () => {
  const { harness, change } = scene();
  const unserved = { secrets: [], copy: { spec: { tls: [{ hosts: [HOST] }] } } };
  expect(await change("tenant", withTls)).toMatchObject({
    ...unserved,
    verdict: expect.stringMatching(/^CertificateMissing/),
  });

  const first = await change("tenant", tlsSecret(named("tls"), good));
  expect(first.copy.spec.tls).toEqual([{ hosts: [HOST], secretName: "podferry-tls-1927403620006d40" }]);
  expect(first.secrets.map(({ data }) => data)).toEqual([tlsData(good)]);
  expect(first.verdict).toBeUndefined();

  const renewed = await identityFor(HOST);
  const { secrets } = await change("tenant", tlsSecret(named("tls"), renewed));
  expect(secrets).toMatchObject([{ metadata: { uid: first.secrets[0].metadata.uid }, data: tlsData(renewed) }]);

  const refused = await change("tenant", tlsSecret(named("tls"), await identityFor(HOST, "vip.example")));
  expect(refused).toMatchObject({ secrets: [], verdict: expect.stringMatching(/^CertificateRefused: .*vip.example/) });
  expect(refused.copy.spec.tls).toEqual([{ hosts: [HOST] }]);

  await change("tenant", tlsSecret(named("tls"), good));
  await harness.delete("tenant", tlsSecret(named("tls"), good));
  expect(await harness.host.list(SECRET)).toEqual([]);
});

test("a refused Ingress's certificate goes with its copy", async () => {
  const { change } = scene({ tenant: [tlsSecret(named("tls"), good)] });
  expect((await change("tenant", withTls)).secrets).toHaveLength(1);
  expect((await change("tenant", { ...withTls, spec: { ...withTls.spec, defaultBackend: {} } })).secrets).toEqual([]);
});

test("a Secret that a pod has brought under the name of the checked copy is neither served nor touched", async () => {
  const squatter = tlsSecret(named(certificateName("shop", "tls"), AS_COPY), await identityFor("vip.example"));
  const { change } = scene({ tenant: [tlsSecret(named("tls"), good)], host: [squatter] });
  const { copy, secrets, verdict } = await change("tenant", withTls);
  expect(copy.spec.tls).toEqual([{ hosts: [HOST] }]);
  expect(secrets).toMatchObject([{ data: squatter.data }]);
  expect(verdict).toMatch(/^CertificateRefused: .*another Secret/);
});

test("no Secret of the tenant's is copied under the name of a checked one", async () => {
  const harness = createHarness(defineSync({ kind: SECRET, from: "tenant" }));
  const squatter = tlsSecret(named(certificateName("shop", "tls")), good);
  await expect(harness.change("tenant", squatter)).rejects.toThrow("for an Ingress's certificate");
  expect(await harness.host.list(SECRET)).toEqual([]);
});

test.for([
  ["is carried", withTls, [], true],
  ["has another class", { ...withTls, spec: { ...withTls.spec, ingressClassName: "nginx" } }, [], false],
  ["has a foreign hostname", sampleIngress(named("shop"), "vip.example", { tls: withTls.spec.tls }), [], false],
  ["names a class of the tenant's own", withTls, [ownClass], false],
])("a host that asks for the key pairs of an Ingress that %s", async ([, source, others, isGiven]) => {
  let answers = [];
  const asking = defineFunction({
    on: [INGRESS, INGRESS_CLASS].map((kind) => ({ side: "tenant", ...kind })),
    writes: "host",
    async handle(_event, { tenant }) {
      const ask = (kind, name) => tenant.get(kind, named(name), { from: "live" }).catch(() => "refused");
      answers = [await ask(INGRESS_CERTIFICATES, "shop"), await ask(SECRET, "tls")];
    },
  });
  const tenant = [tlsSecret(named("tls"), good), tlsSecret(named("other"), good), ...others];
  await createHarness(asking, { link: { expose: EXPOSE }, tenant }).change("tenant", source);
  const keyPairs = [{ secretName: "tls", certificate: btoa(good.cert), key: btoa(good.key) }];
  const given = { state: "present", object: { ...INGRESS_CERTIFICATES, metadata: named("shop"), keyPairs } };
  expect(answers).toEqual([isGiven ? given : "refused", "refused"]);
});
