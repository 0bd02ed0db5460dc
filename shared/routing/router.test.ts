import { expect, test } from "vitest";
import { linkOf, mirrorOf, named, namespaceOf, WIDGET } from "../../test/support/pipeline.ts";
import { samplePod } from "../../test/support/samples.ts";
import { EVENT, keyOf, NODE, parseSelector, sameKind } from "../k8s/mod.ts";
import { hostNamespace } from "../policy/mod.ts";
import { LABEL } from "../protocol/mod.ts";
import { Router } from "./router.ts";
import { routingTable } from "./table.ts";
import { watchesOf } from "./watches.ts";

const east = linkOf("dev", "east", { pods: { namespaces: parseSelector("lent") } });
const west = linkOf("dev", "west");
const ml = linkOf("ml", "east");
const home = hostNamespace("dev", "shop");
const ownLabels = { [LABEL.tenant]: "dev", [LABEL.tenantNamespace]: "shop" };
const widget = (namespace, labels) => ({ ...WIDGET, metadata: { namespace, name: "w", labels } });
const on = (side, more) => [{ side, ...WIDGET, ...more }];

function lanesOfObject(cluster, functions, object) {
  const router = new Router(routingTable(cluster, [east, west, ml], functions));
  const known = [
    namespaceOf("shop", { lent: "" }),
    namespaceOf("payroll"),
    namespaceOf(home, ownLabels),
    mirrorOf("east"),
  ];
  for (const each of known) router.observe(each, each.metadata.name, each);
  return router.routesOf(object).map(({ lane, object: routed }) => `${lane.id} ${keyOf(routed.metadata)}`);
}

const toHost = (more, links) => [named("f", { on: on("tenant", more), writes: "host" }, links)];
const toTenant = (more) => [named("f", { on: on("host", more), writes: "tenant" })];
const throwing = () => {
  throw new Error("a bug");
};

test.each([
  ["a forwarded pod", [], samplePod(), ["dev_east_tenant shop/web"]],
  ["a pod on no node", [], samplePod({ spec: { nodeName: undefined } }), ["dev shop/web"]],
  ["a pod outside pods.namespaces", [], samplePod({ metadata: { namespace: "payroll" } }), ["dev payroll/web"]],
  ["a namespace", [], namespaceOf("payroll"), ["dev payroll", "dev_west_tenant payroll"]],
  ["a kind that nobody wants", [], widget("shop"), []],
  ["a kind for the cluster", [named("f", { on: on("tenant") })], widget("shop"), ["dev shop/w"]],
  ["a kind for each link", toHost(), widget("shop"), ["dev_east_tenant shop/w", "dev_west_tenant shop/w"]],
  ["one outside pods.namespaces", toHost(), widget("payroll"), ["dev_west_tenant payroll/w"]],
  ["one for some links", toHost({}, ["*:west"]), widget("shop"), ["dev_west_tenant shop/w"]],
  [
    "one that passes for one link",
    toHost({ where: (_, { host }) => host === "east" }),
    widget("shop"),
    ["dev_east_tenant shop/w"],
  ],
  ["one for which where throws", toHost({ where: throwing }), widget("shop"), []],
])("in a tenant, %s", (_what, functions, object, lanes) => {
  expect(lanesOfObject("dev", functions, object)).toEqual(lanes);
});

test.each([
  ["a host pod", [], samplePod({ metadata: { namespace: home, labels: ownLabels } }), ["dev_east_host shop/web"]],
  ["somebody else's pod in a host namespace", [], samplePod({ metadata: { namespace: home } }), []],
  ["what an operator makes in a host namespace", toTenant(), widget(home), ["dev_east_host shop/w"]],
  ["the host's own", toTenant(), widget("payroll"), ["dev_east_host payroll/w", "ml_east_host payroll/w"]],
  ["the host's own, with linkOnly", toTenant({ linkOnly: true }), widget("payroll"), []],
  ["labels that lie about their namespace", toTenant({ linkOnly: true }), widget("payroll", ownLabels), []],
  ["an object in a namespace that is not known yet", toTenant(), widget("new"), []],
  ["one tenant's cluster-scoped object", toTenant(), widget(undefined, { [LABEL.tenant]: "ml" }), ["ml_east_host w"]],
  ["a node", [], { ...NODE, metadata: { name: "n2" } }, ["east n2"]],
])("on a host, %s", (_what, functions, object, lanes) => {
  expect(lanesOfObject("east", functions, object)).toEqual(lanes);
});

test("a function costs no watch in a cluster whose links it does not run for", () => {
  const watched = (cluster) =>
    watchesOf(routingTable(cluster, [east, west, ml], toHost({}, ["ml:*"]))).some(({ kind }) => sameKind(kind, WIDGET));
  expect(["dev", "ml", "east"].filter(watched)).toEqual(["ml"]);
});

test("a link gets no more of an object than its own triggers ask for, however wide the watch is", () => {
  const inLink = { side: "host", linkOnly: true };
  const functions = [
    named("names", {
      on: [
        { ...inLink, ...WIDGET, metadataOnly: true },
        { ...inLink, ...EVENT },
      ],
      perLink: true,
    }),
    named("wide", { on: [WIDGET, EVENT].map((kind) => ({ ...inLink, ...kind, where: () => true })), perLink: true }, [
      "ml:*",
    ]),
  ];
  const router = new Router(routingTable("east", [east, ml], functions));
  const routed = (tenant, object) => {
    const labels = { ...ownLabels, [LABEL.tenant]: tenant };
    const metadata = { namespace: hostNamespace(tenant, "shop"), name: "w", labels };
    return router.routesOf({ ...object, metadata }).map((route) => route.object.spec ?? "metadata");
  };
  const event = { ...EVENT, involvedObject: WIDGET, spec: "whole" };
  expect([routed("dev", { ...WIDGET, spec: "whole" }), routed("dev", event)]).toEqual([["metadata"], []]);
  expect([routed("ml", { ...WIDGET, spec: "whole" }), routed("ml", event)]).toEqual([["whole"], ["whole"]]);
});

test.each([
  ["dev", "tenant", widget("payroll"), ["dev payroll/w"]],
  ["east", "host", widget(undefined), ["east w"]],
  ["east", "host", widget(home), []],
])("a local trigger in %s tells no link", (cluster, side, object, lanes) => {
  const functions = [named("f", { on: on(side, { local: true }), perLink: true })];
  expect(lanesOfObject(cluster, functions, object)).toEqual(lanes);
});
