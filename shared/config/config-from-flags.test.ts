import fc from "fast-check";
import { expect, test } from "vitest";
import { UsageError } from "../diagnostics/mod.ts";
import { isDnsLabel } from "../k8s/mod.ts";
import { configFromFlags } from "./mod.ts";

const ARN = "arn:aws:eks:eu-west-1:111122223333:cluster/Prod_1";

function tenantOf(flag: string) {
  const { clusters, links } = configFromFlags({ tenant: flag, host: "east=the-host" });
  return clusters[links[0]?.tenant ?? ""];
}

test.each([
  ["kind-dev", /^kind-dev$/, "kind-dev"],
  [`dev=${ARN}`, /^dev$/, ARN],
  [ARN, /^prod-1-[0-9a-f]{6}$/, ARN],
  ["gke_acme_us-east1_web", /^web-[0-9a-f]{6}$/, "gke_acme_us-east1_web"],
  ["CN=admin@lab", /^lab-[0-9a-f]{6}$/, "CN=admin@lab"],
  ["dev=user=me", /^dev$/, "user=me"],
  ["集群", /^cluster-[0-9a-f]{6}$/, "集群"],
])("--tenant %s", (flag, name, context) => {
  expect(tenantOf(flag)).toEqual({ name: expect.stringMatching(name), context });
});

test("one cluster name in two regions gives two names", () => {
  expect(tenantOf(ARN)?.name).not.toBe(tenantOf(ARN.replace("west", "north"))?.name);
});

test.each([
  [{ tenant: "dev" }, "--host needs a kubeconfig context"],
  [{ tenant: "dev=", host: "east" }, "--tenant needs a kubeconfig context"],
  [{ tenant: "a=dev", host: "b=dev" }, "linked to itself"],
  [{ tenant: "a=dev", host: "a=east" }, 'both named "a"'],
])("refuses %j", (flags, cause) => {
  expect(() => configFromFlags(flags)).toThrow(UsageError);
  expect(() => configFromFlags(flags)).toThrow(cause);
});

test("any context gets a DNS label", () => {
  const property = fc.property(fc.string({ minLength: 1, maxLength: 100, size: "max" }), (context) => {
    fc.pre(!context.includes("="));
    expect(tenantOf(context)).toEqual({ name: expect.toSatisfy(isDnsLabel), context });
  });
  fc.assert(property, { seed: 1 });
});

test("--with turns a section on, and names what it does not know", () => {
  const linkWith = (...names) => configFromFlags({ tenant: "dev", host: "east", with: names }).links[0];
  expect(linkWith()).not.toHaveProperty("storage");
  expect(linkWith("storage").storage).toEqual({});
  expect(() => linkWith("storage,strage")).toThrow(/--with: .*"strage".*"storage"/);
});
