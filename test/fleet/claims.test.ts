import { CONFIG_MAP, type KubeObject, type Metadata, NAMESPACE, POD, VOLUME_CLAIM } from "../../shared/k8s/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";
import { ANNOTATION, LABEL, POD_SECURITY_LABEL } from "../../shared/protocol/mod.ts";
import { type Scene, test, until } from "../support/mod.ts";

const namespaceOf = (s: Scene, name: string): KubeObject => ({
  ...NAMESPACE,
  metadata: { name: hostNamespace(s.tenant.name, name) },
});
const labelsOf = (s: Scene, name: string) => ({ [LABEL.tenant]: s.tenant.name, [LABEL.tenantNamespace]: name });
const inHost = (s: Scene, name: string, metadata: Metadata) => ({
  namespace: hostNamespace(s.tenant.name, name),
  ...metadata,
});

function addClaim(s: Scene, name: string, metadata: Metadata): Promise<KubeObject> {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  return s.host.create({ ...VOLUME_CLAIM, metadata: inHost(s, name, metadata), spec });
}

async function lasts(s: Scene, object: KubeObject): Promise<boolean> {
  const now = await s.host.get(object, object.metadata);
  return now !== undefined && !now.metadata.deletionTimestamp;
}

test("a host namespace outlasts the tenant's for as long as it holds a claim, or may", async ({ scene, expect }) => {
  const pods = { namespaces: "!withdrawn" };
  const s = await scene({ link: { pods } });
  const add = async (suffix: string): Promise<string> => {
    const namespace = await s.addNamespace({ suffix });
    await s.launch("app", {}, { namespace });
    return namespace;
  };
  const up = s.up();
  const [shop, blind, withdrawn] = await Promise.all([add("shop"), add("blind"), add("withdrawn")]);
  const onHost = async (name: string) => (await s.host.get(NAMESPACE, namespaceOf(s, name).metadata))?.metadata;
  const isKept = (name: string, why: string) =>
    until(
      `${name} is kept as ${why}`,
      async () => (await onHost(name))?.annotations?.[ANNOTATION.kept] === why,
      60_000,
    );

  const claim = await addClaim(s, shop, { name: "data" });
  const note = await s.host.create({
    ...CONFIG_MAP,
    metadata: inHost(s, shop, { name: "note", labels: labelsOf(s, shop) }),
  });
  const owners = await s.host.create({ ...CONFIG_MAP, metadata: inHost(s, shop, { name: "owners" }) });
  await s.tenant.delete({ ...NAMESPACE, metadata: { name: shop } });
  await s.tenant.patch({ ...NAMESPACE, metadata: { name: withdrawn } }, { metadata: { labels: { withdrawn: "yes" } } });
  await isKept(withdrawn, "OutsideSelector");
  await isKept(shop, "HoldsClaims");
  await until("podferry's object goes", async () => !(await lasts(s, note)));
  expect([await lasts(s, claim), await lasts(s, owners)]).toEqual([true, true]);

  // A changed policy wakes every key, so the test need not wait for the timers.
  await s.host.delete(claim);
  await until("the claim is gone", async () => !(await s.host.get(claim, claim.metadata)));
  s.writeConfig({ link: { pods: { ...pods, security: "privileged" } } });
  await until(
    "the level follows",
    async () => (await onHost(withdrawn))?.labels?.[POD_SECURITY_LABEL] === "privileged",
  );
  await until("the namespace follows its last claim", async () => !(await lasts(s, namespaceOf(s, shop))));

  await s.withhold(s.host, "persistentvolumeclaims");
  await s.tenant.delete({ ...NAMESPACE, metadata: { name: blind } });
  const [check, down] = await Promise.all([s.cli("check"), s.cli("down", "--link", `${s.tenant.name}:${s.host.name}`)]);
  expect(check).toMatchObject({ code: 0, stdout: expect.stringMatching(/warn .* list persistentvolumeclaims/) });
  expect(down.stdout).toMatch(/Namespace .*it stays.*may not list persistentvolumeclaims/);
  await isKept(blind, "MayNotListClaims");
  await up.says("may not list persistentvolumeclaims");
  const { objects } = JSON.parse((await s.cli("status", "-o", "json")).stdout);
  expect(objects).not.toContainEqual(expect.objectContaining({ function: "namespace-sync" }));
  expect([await lasts(s, namespaceOf(s, blind)), await lasts(s, namespaceOf(s, withdrawn))]).toEqual([true, true]);
});

test("down names the data that it leaves, and removes it only with --volumes", async ({ scene, expect }) => {
  const s = await scene();
  const made = s.namespace;
  const lent = await s.addNamespace({ suffix: "lent" });
  await s.host.create({ ...NAMESPACE, metadata: { ...namespaceOf(s, lent).metadata, labels: labelsOf(s, lent) } });
  const up = s.up();
  await s.launch("app");
  await up.stop("SIGTERM");
  const labels = labelsOf(s, lent);
  const database = await s.host.create({ ...CONFIG_MAP, metadata: inHost(s, lent, { name: "database", labels }) });
  const ownerReferences = [{ ...CONFIG_MAP, name: "database", uid: database.metadata.uid ?? "" }];
  const data = [
    database,
    await addClaim(s, lent, { name: "of-database", ownerReferences }),
    await addClaim(s, made, { name: "in-made" }),
    await addClaim(s, lent, { name: "of-function", labels }),
    namespaceOf(s, made),
  ];
  const owners = await addClaim(s, lent, { name: "of-owner" });
  const clusters = Object.fromEntries([s.tenant, s.host].map(({ name, kubeconfig }) => [name, { kubeconfig }]));
  const links = [{ tenant: s.tenant.name, host: s.host.name }];
  const asAdministrator = s.workspace.write("administrator.yaml", JSON.stringify({ clusters, links }));
  const down = (...flags: string[]) =>
    s.cli("down", "--config", asAdministrator, "--link", `${s.tenant.name}:${s.host.name}`, ...flags);

  expect((await down("--volumes")).stdout).toContain("/in-made  (with its data)");
  const { code, stdout } = await down("--yes");
  expect(code).toBe(0);
  for (const object of [...data, owners]) {
    expect(stdout).toContain(`${object.metadata.name}  (it stays`);
    expect(await lasts(s, object), object.metadata.name).toBe(true);
  }
  const namespace = hostNamespace(s.tenant.name, made);
  await until("the pod beside the claim goes", async () => (await s.host.list(POD, { namespace })).length === 0);

  expect(await down("--volumes", "--yes")).toMatchObject({ code: 0 });
  for (const object of data) await until(`${object.metadata.name} goes`, async () => !(await lasts(s, object)));
  expect([await lasts(s, owners), await lasts(s, namespaceOf(s, lent))]).toEqual([true, true]);
});
