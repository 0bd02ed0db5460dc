import { NAMESPACE } from "podferry";
import { INGRESS_CLASS } from "podferry/k8s";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import ingressClass from "./mod.ts";

const OFFERED = { ingressClass: "traefik" };
const own = { ...INGRESS_CLASS, metadata: { name: "east" }, spec: { controller: "example.test/nginx" } };
const made = { ...own, metadata: { name: "east", labels: { "podferry.dev/host": "east" } } };

test.for([
  ["is made", OFFERED, [], ["create"]],
  ["is made once", OFFERED, [made], []],
  ["never replaces the tenant's own", OFFERED, [own], []],
  ["goes if the host offers none", {}, [made], ["delete"]],
  ["of the tenant's own stays if the host offers none", {}, [own], []],
])("the class %s", async ([, expose, tenant, verbs]) => {
  const harness = createHarness(ingressClass, { link: { expose }, tenant });
  const { writes } = await harness.change("tenant", { ...NAMESPACE, metadata: { name: "shop" } });
  expect(writes.map(({ verb }) => verb)).toEqual(verbs);
});
