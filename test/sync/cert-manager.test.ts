// examples/cert-manager, under the RBAC that `podferry rbac` prints. No cert-manager runs here: the definitions are small
// ones with its names, and the test plays the operator.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { SECRET } from "../../shared/k8s/mod.ts";
import type { SyncedObject } from "../../shared/sdk/mod.ts";
import { becomes, starts } from "../rules/pod-checks.ts";
import { ROOT, type Scene, test, until } from "../support/mod.ts";
import { type CustomKind, copyOf, define, isServed, objectOf, onHost } from "./kinds.ts";
import { eventOn, findingsOf, statusOf } from "./reports.ts";

const EXAMPLE = join(ROOT, "examples/cert-manager");
const CERTIFICATE: CustomKind = { apiVersion: "cert-manager.io/v1", kind: "Certificate" };
const ISSUER: CustomKind = { apiVersion: "cert-manager.io/v1", kind: "ClusterIssuer" };

/** What the operator does for a Certificate. As operators do, it passes the Certificate's labels on, podferry's too. */
async function issue({ host }: Scene, certificate: SyncedObject): Promise<void> {
  const { namespace, labels, generation } = certificate.metadata;
  const metadata = { namespace, name: certificate.spec.secretName, labels };
  const stringData = { "tls.crt": "a certificate", "tls.key": "a key" };
  await host.create({ ...SECRET, metadata, type: "kubernetes.io/tls", stringData });
  const conditions = [{ type: "Ready", status: "True", observedGeneration: generation }];
  await host.patch(certificate, { status: { conditions } }, { subresource: "status" });
}

test("a tenant's pod uses what the host's cert-manager issues, and no Secret of the host's owner", async ({
  scene,
  expect,
}) => {
  const [{ sync }] = parse(readFileSync(join(EXAMPLE, "podferry.yaml"), "utf8")).links;
  const s = await scene({ link: { sync } });
  const { tenant, host, namespace } = s;
  await Promise.all([define(s, [host], CERTIFICATE), define(s, [host], ISSUER, { scope: "Cluster" })]);
  const findings = await findingsOf(s);
  expect(findings.filter(({ is }) => is === "failed")).toEqual([]);
  expect(findings.map(({ what }) => what).join()).toMatch(/no kind Certificate .* is to get its host's definition/);

  const up = s.up();
  await host.create({ ...ISSUER, metadata: { name: "owners" } });
  expect((await s.kubectl(host, "apply", "--validate=false", "-f", join(EXAMPLE, "host.yaml"))).code).toBe(0);
  await until("the tenant has the issuer", () => tenant.get(ISSUER, { name: "self-signed" }));
  await isServed(tenant, CERTIFICATE);
  const manifests = readFileSync(join(EXAMPLE, "tenant.yaml"), "utf8");
  const inPool = manifests.replace("  containers:", `  nodeSelector: ${JSON.stringify(s.pool)}\n$&`);
  expect(
    (await s.kubectl(tenant, "apply", "--validate=false", "-f", s.workspace.write("tenant.yaml", inPool))).code,
  ).toBe(0);
  await becomes(s, "shop", "waits for its Secret", ({ status }) => status?.message?.includes("shop-tls"));

  await issue(s, await copyOf(s, objectOf(s, CERTIFICATE, "shop")));
  await starts(s, "shop");
  expect(await tenant.get(SECRET, { namespace, name: "shop-tls" })).toMatchObject({
    type: "kubernetes.io/tls",
    data: { "tls.key": btoa("a key") },
  });
  const { spec } = await until("the pod is on the host", () => s.hostPodOf("shop"));
  const mounted = spec.volumes?.find(({ name }) => name === "tls")?.secret?.secretName ?? "";
  expect((await host.get(SECRET, onHost(s, mounted)))?.data).toMatchObject({ "tls.key": btoa("a key") });
  await until("the Certificate is Ready", async () => {
    const certificate = await tenant.get(CERTIFICATE, { namespace, name: "shop" });
    return certificate?.status?.conditions[0].status === "True";
  });
  expect((await tenant.list(ISSUER)).map(({ metadata }) => metadata.name)).toEqual(["self-signed"]);

  await host.create({ ...SECRET, metadata: onHost(s, "owners"), stringData: { key: "the owner's" } });
  const clashing = await tenant.create(objectOf(s, CERTIFICATE, "clashing", { secretName: "owners" }));
  expect(await eventOn(s, clashing, "NotReturned")).toContain("use another name");
  const status = await statusOf(s);
  expect(status.objects).toMatchObject([{ object: `${namespace}/clashing`, state: "failing" }]);
  expect(status).toMatchObject({ syncProblems: [], stayingCopies: [] });
  expect((await tenant.list(SECRET, { namespace })).map(({ metadata }) => metadata.name)).toEqual(["shop-tls"]);
  expect(up.output()).not.toMatch(/forbidden/i);
});
