import fc from "fast-check";
import { isDefaultClass } from "podferry/k8s";
import { hostsOf } from "podferry/policy";
import { expect, test } from "vitest";
import { onTheWire, sampleLink } from "../../test/support/samples.ts";
import { AS_DEFAULT, hostClass, lentClass, tenantClass } from "../../test/support/storage-samples.ts";
import { planClasses } from "./plan.ts";

const RETAIN = { reclaimPolicy: "Retain" };
const DEFAULT = { isDefault: true };

/** Runs the links, which are in the order of `lent`, until none has anything left to write. */
function settled(lent, classes = [], { turns = [], knowsOrder = true } = {}) {
  const byName = new Map(classes.map((each) => [each.metadata.name, each]));
  const hosts = Object.keys(lent);
  const run = (host) => {
    const earlierHosts = knowsOrder ? hosts.slice(0, hosts.indexOf(host)) : [];
    const tenant = { classes: [...byName.values()], link: { ...sampleLink(), host }, earlierHosts };
    for (const { do: verb, current, wanted } of planClasses(lent[host], tenant)) {
      if (verb === "delete") byName.delete(current.metadata.name);
      if (verb === "update") expect(wanted.reclaimPolicy).toBe(current.reclaimPolicy);
      if (verb === "create") expect(byName.has(wanted.metadata.name)).toBe(false);
      if (wanted) byName.set(wanted.metadata.name, onTheWire(wanted));
    }
  };
  const all = () => [...byName.values()].sort((one, other) => (one.metadata.name < other.metadata.name ? -1 : 1));
  for (const host of turns) run(host);
  for (let round = 0; round < 10; round++) {
    const before = JSON.stringify(all());
    const changes = hosts.filter((host) => {
      run(host);
      return JSON.stringify(all()) !== before;
    });
    if (changes.length === 0) return all();
  }
  throw new Error("the links never stop writing");
}

const summary = (classes) =>
  classes.map((each) =>
    [each.metadata.name, each.reclaimPolicy, ...hostsOf(each), ...(isDefaultClass(each) ? ["default"] : [])].join(" "),
  );

test.each([
  ["a default", { east: [lentClass(DEFAULT)] }, [], ["fast Delete east default"]],
  [
    "a default beside the tenant's own",
    { east: [lentClass(DEFAULT)] },
    [hostClass({ metadata: { name: "own" } }, AS_DEFAULT)],
    ["fast Delete east", "own Delete default"],
  ],
  ["a clash", { east: [lentClass()] }, [hostClass()], ["east-fast Delete east", "fast Delete"]],
  ["one name on two hosts", { east: [lentClass()], west: [lentClass(DEFAULT)] }, [], ["fast Delete east west"]],
  [
    "two policies",
    { east: [lentClass(RETAIN)], west: [lentClass()] },
    [],
    ["fast Retain east", "west-fast Delete west"],
  ],
  [
    "two defaults",
    { east: [lentClass(DEFAULT)], west: [lentClass(DEFAULT, { name: "cold" })] },
    [],
    ["cold Delete west", "fast Delete east default"],
  ],
  ["a class that is no longer lent", { east: [] }, [tenantClass()], []],
  ["a policy that has changed", { east: [lentClass(RETAIN)] }, [tenantClass()], ["fast Retain east"]],
  ["a host that has left the config", { west: [lentClass()] }, [tenantClass()], ["fast Delete east west"]],
  ["a user's copy of a class", { east: [] }, [tenantClass({ metadata: { name: "mine" } })], ["mine Delete east"]],
])("the tenant's classes, for %s", (_, lent, classes, expected) => {
  expect(summary(settled(lent, classes))).toEqual(expected);
});

test("a class always waits for a consumer, and is held to where the host's can make volumes", () => {
  const zone = (value) => ({ key: "zone", values: [value] });
  const overridden = { key: "kubernetes.azure.com/managed", values: ["true"] };
  const topologies = [[zone("a")], [zone("a"), overridden], [zone("b")]].map((each) => ({
    matchLabelExpressions: each,
  }));
  const east = { key: "podferry.dev/host", values: ["east"] };
  expect(settled({ east: [lentClass({ topologies, allowVolumeExpansion: true })] })).toEqual([
    tenantClass({
      allowVolumeExpansion: true,
      allowedTopologies: ["a", "b"].map((value) => ({ matchLabelExpressions: [east, zone(value)] })),
    }),
  ]);
});

test("a class for which no name is free is refused, and the others are offered", () => {
  const classes = [hostClass(), hostClass({ metadata: { name: "east-fast" } })];
  const steps = planClasses([lentClass(), lentClass({ name: "cold" })], {
    classes,
    link: sampleLink(),
    earlierHosts: [],
  });
  expect(steps).toMatchObject([{ do: "refuse", names: ["fast", "east-fast"] }, { do: "create" }]);
});

const offer = fc.record({
  name: fc.constantFrom("fast", "cold"),
  reclaimPolicy: fc.constantFrom("Delete", "Retain"),
  allowVolumeExpansion: fc.boolean(),
});
const offers = fc
  .tuple(fc.uniqueArray(offer, { selector: ({ name }) => name }), fc.constantFrom("fast", "cold", "none"))
  .map(([all, byDefault]) => all.map((each) => lentClass(each, { isDefault: each.name === byDefault })));
const fleet = fc.record({ a: offers, b: offers, c: offers });
const turns = fc.array(fc.constantFrom("a", "b", "c"), { maxLength: 8 });

test("the classes end the same, whatever was lent before and in whatever order the links run", () => {
  const property = fc.property(fleet, fleet, turns, (before, now, turns) => {
    const fresh = settled(now);
    expect(settled(now, settled(before), { turns })).toEqual(fresh);
    expect(fresh.filter(isDefaultClass).length).toBeLessThanOrEqual(1);
    expect(fresh.flatMap(hostsOf).length).toBe(Object.values(now).flat().length);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("links from separate configs, which each think that they are first, do not fight", () => {
  const property = fc.property(fleet, turns, (lent, turns) => {
    const classes = settled(lent, [], { turns, knowsOrder: false });
    expect(classes.flatMap(hostsOf).length).toBe(Object.values(lent).flat().length);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
