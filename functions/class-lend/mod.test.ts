import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import { AS_DEFAULT, hostClass, lentClass, tenantClass } from "../../test/support/storage-samples.ts";
import classLend from "./mod.ts";

const named = (name, creationTimestamp = "2030-01-01T00:00:00Z") => ({ metadata: { name, creationTimestamp } });
const CLASSES = [
  hostClass(named("old"), AS_DEFAULT),
  hostClass(named("new", "2030-02-01T00:00:00Z"), AS_DEFAULT),
  hostClass(named("static"), { provisioner: "kubernetes.io/no-provisioner" }),
  tenantClass(named("borrowed")),
];

async function lent(link, host = CLASSES) {
  const { emitted } = await createHarness(classLend, { link, host }).change("tenant", tenantClass());
  return emitted[0].classes;
}

test.each([
  ["the newest default", {}, ["new"]],
  ["those that are listed and can make volumes", { classes: ["static", "old", "borrowed", "absent"] }, ["old"]],
  ["none", { classes: [] }, []],
])("a link lends %s", async (_, storage, names) => {
  expect((await lent({ storage })).map(({ name }) => name)).toEqual(names);
});

test("a host with no class says so", async () => {
  expect(await lent({ storage: {} }, [])).toEqual([]);
});

test("a tenant learns no parameter, and only the topology that mirrors have", async () => {
  const expression = (key) => ({ key, values: ["a"] });
  const secretive = hostClass({
    parameters: { password: "the owner's" },
    reclaimPolicy: "Retain",
    allowVolumeExpansion: true,
    allowedTopologies: [{ matchLabelExpressions: ["kubernetes.io/hostname", "zone", "secret/rack"].map(expression) }],
  });
  const link = { storage: { classes: ["fast"] }, nodes: { name: "{node}", labels: {}, dropLabels: ["secret/*"] } };
  expect(await lent(link, [secretive])).toEqual([
    lentClass({
      reclaimPolicy: "Retain",
      allowVolumeExpansion: true,
      topologies: [{ matchLabelExpressions: ["podferry.dev/hostname", "zone"].map(expression) }],
    }),
  ]);
});
