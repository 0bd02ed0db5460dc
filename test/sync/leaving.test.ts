import { CONFIG_MAP, DEFINITION, groupOf, NAMESPACE, SECRET } from "../../shared/k8s/mod.ts";
import { clusterScopedName, hostNamespace } from "../../shared/policy/mod.ts";
import { LABEL } from "../../shared/protocol/mod.ts";
import { test, until } from "../support/mod.ts";
import { copyOf, define, kindOf, objectOf, onHost } from "./kinds.ts";
import { statusOf } from "./reports.ts";

test("status reports the copies that stay, and down removes those of one link", async ({ scene, expect }) => {
  const s = await scene({ nodes: 0 });
  const { tenant, host, namespace } = s;
  const widget = kindOf(s, "Widget");
  const plan = kindOf(s, "Plan");
  const offer = kindOf(s, "Offer");
  const [other] = await Promise.all([
    s.addNamespace({ suffix: "other", labels: { lent: s.id } }),
    tenant.patch({ ...NAMESPACE, metadata: { name: namespace } }, { metadata: { labels: { lent: s.id } } }),
    define(s, [tenant, host], widget),
    define(s, [tenant, host], plan, { scope: "Cluster" }),
    define(s, [host], offer, { scope: "Cluster" }),
  ]);
  // A prepared namespace stays, so what podferry made in it must be removed one by one.
  const labels = { [LABEL.tenant]: tenant.name, [LABEL.tenantNamespace]: namespace };
  await host.create({ ...NAMESPACE, metadata: { name: hostNamespace(tenant.name, namespace), labels } });

  // The clusters lend to each other, so each has copies from the same peer for two links.
  const pods = { namespaces: `lent=${s.id}` };
  const reverse = s.link({ tenant: host.name, host: tenant.name, pods, sync: [plan] });
  const returns = [{ kind: "Secret", nameAt: "spec.secretName" }];
  const withSync = (...sync: object[]) => s.writeConfig({ config: { links: [s.link({ pods, sync }), reverse] } });
  withSync({ ...widget, returns }, plan, { ...offer, from: "host" });
  await s.granted();
  const up = s.up();
  const [first, second] = await Promise.all([
    tenant.create(objectOf(s, widget, "first", { secretName: "issued" })),
    tenant.create({ ...widget, metadata: { namespace: other, name: "second" } }),
    tenant.create({ ...plan, metadata: { name: "ours" } }),
    host.create({ ...plan, metadata: { name: "theirs" } }),
    host.create({ ...offer, metadata: { name: "gold" } }),
  ]);
  const [copy] = await Promise.all([copyOf(s, first), copyOf(s, second)]);
  await host.create({ ...SECRET, metadata: onHost(s, "issued") });
  const returned = await until("the Secret is back", () => tenant.get(SECRET, { namespace, name: "issued" }));
  const ofReverse = { name: clusterScopedName(host.name, "theirs") };
  await until("the other link has its copy", () => tenant.get(plan, ofReverse));
  await until("the host has the Plan", () => host.get(plan, { name: clusterScopedName(tenant.name, "ours") }));
  await until("the tenant has the Offer", () => tenant.get(offer, { name: "gold" }));
  await up.stop("SIGTERM");
  // The tenant's own controllers pass labels on too.
  await tenant.create({ ...SECRET, metadata: { namespace, name: "derived", labels: returned.metadata.labels } });

  await tenant.patch({ ...NAMESPACE, metadata: { name: other } }, { metadata: { labels: { lent: null } } });
  withSync(widget);
  const link = `${tenant.name}:${host.name}`;
  const [{ stayingCopies }, { stdout }] = await Promise.all([statusOf(s), s.cli("status")]);
  expect(stayingCopies).toHaveLength(4);
  expect(stayingCopies).toEqual(
    expect.arrayContaining([
      { link, cluster: tenant.name, ...SECRET, left: "kind", objects: [`${namespace}/issued`] },
      { link, cluster: tenant.name, ...offer, left: "kind", objects: ["gold"] },
      { link, cluster: host.name, ...plan, left: "kind", objects: ["ours"] },
      { link, cluster: host.name, ...widget, left: "namespace", objects: [`${other}/second`] },
    ]),
  );
  expect(stdout).toMatch(new RegExp(`1 Widget object .* whose namespace has left the link\n +${other}/second`));

  s.writeConfig({ config: { links: [reverse] } });
  const [{ leftovers }, listed] = await Promise.all([statusOf(s), s.cli("down", "--link", link)]);
  expect(leftovers).toContainEqual(expect.objectContaining({ link, cluster: tenant.name, copies: 2 }));
  const definition = { name: `offers.${groupOf(offer)}` };
  expect(listed.stdout).toContain(`CustomResourceDefinition ${definition.name}  (it stays`);
  expect(await s.cli("down", "--link", link, "--yes")).toMatchObject({ code: 0 });

  const namesOf = (objects: { metadata: { name: string } }[]) => objects.map(({ metadata }) => metadata.name).sort();
  const inPrepared = { namespace: copy.metadata.namespace };
  expect(namesOf(await tenant.list(SECRET, { namespace }))).toEqual(["derived"]);
  expect(await tenant.list(offer)).toEqual([]);
  expect(namesOf(await tenant.list(plan))).toEqual([ofReverse.name, "ours"]);
  expect(namesOf(await tenant.list(widget))).toEqual(["first", "second"]);
  expect((await tenant.get(DEFINITION, definition))?.metadata).not.toHaveProperty("deletionTimestamp");
  expect(namesOf(await host.list(plan))).toEqual(["theirs"]);
  expect(namesOf(await host.list(offer))).toEqual(["gold"]);
  expect(await host.list(widget, inPrepared)).toEqual([]);
  expect(await host.list(CONFIG_MAP, { ...inPrepared, labelSelector: LABEL.grant })).toEqual([]);
  expect(namesOf(await host.list(SECRET, inPrepared))).toEqual(["issued"]);
});
