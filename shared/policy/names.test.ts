import fc from "fast-check";
import { expect, test } from "vitest";
import { sampleLink, samplePod } from "../../test/support/samples.ts";
import { hostNamespace, mirrorName, nodeNamedBy, ownerOf, shortened } from "./names.ts";

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const labels = fc.stringMatching(DNS_LABEL, { size: "large" });

test("a host namespace's name is a stored format", () => {
  expect(hostNamespace("dev", "default")).toBe("dev-default-8e6472");
  expect(hostNamespace("dev", "x".repeat(63))).toBe(`dev-${"x".repeat(52)}-2e348e`);
  expect(hostNamespace("a-b", "c")).not.toBe(hostNamespace("a", "b-c"));
});

test("host namespaces and shortened names are valid, whatever they are made of", () => {
  const property = fc.property(labels, labels, (one, other) => {
    expect(hostNamespace(one, other)).toMatch(DNS_LABEL);
    expect(shortened(`${one}-${other}`, 63)).toMatch(DNS_LABEL);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a mirror's name leads back to its node, and no other name does", () => {
  const link = sampleLink({ nodes: { name: "east-{node}.lent" } });
  fc.assert(
    fc.property(labels, (node) => nodeNamedBy(link, mirrorName(link, node)) === node),
    { seed: 1 },
  );
  expect(["west-n1.lent", "east-n1", "east-.lent"].flatMap((name) => nodeNamedBy(link, name) ?? [])).toEqual([]);
});

test("an owner's labels count only in that owner's host namespace", () => {
  const marks = { "podferry.dev/tenant": "dev", "podferry.dev/tenant-namespace": "shop" };
  const ownerIn = (namespace: string) => ownerOf(samplePod({ metadata: { namespace, labels: marks } }));
  expect(ownerIn(hostNamespace("dev", "shop"))).toEqual({ tenant: "dev", namespace: "shop" });
  expect(ownerIn(hostNamespace("ci", "shop"))).toBeUndefined();
});
