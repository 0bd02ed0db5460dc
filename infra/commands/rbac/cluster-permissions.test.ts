import { expect, test } from "vitest";
import { type Config, configFromFlags } from "../../../shared/config/mod.ts";
import { CONFIG_MAP, guessPlural } from "../../../shared/k8s/mod.ts";
import { FUNCTION_DEFAULTS, type NamedFunction } from "../../../shared/routing/mod.ts";
import { loadFunctions } from "../../hosting/load-functions.ts";
import { chartValues, clusterPermissions, functionPermissions, type Permission } from "./mod.ts";

const CACTUS = { apiVersion: "example.test/v1", kind: "Cactus" };
const config = configFromFlags({ tenant: "dev", host: "east" });
const fanOut: NamedFunction = {
  ...FUNCTION_DEFAULTS,
  name: "fan-out",
  version: "",
  definition: {
    on: [{ side: "tenant", ...CACTUS }],
    writes: "host",
    uses: [
      { ...CONFIG_MAP, verbs: ["apply"] },
      { side: "tenant", ...CACTUS, plural: "cacti", verbs: ["get"] },
    ],
    handle() {},
  },
};

function verbsOn(permissions: Permission[], resource: string): string[] {
  return permissions.filter((each) => each.resource === resource).flatMap(({ verbs }) => verbs);
}

test("a function's trigger is watched on one side, and its writes are allowed on the other", () => {
  const tenant = clusterPermissions(config, [fanOut], "dev");
  const host = clusterPermissions(config, [fanOut], "east");
  expect(verbsOn(tenant, "cacti")).toEqual(["get", "list", "watch"]);
  expect(verbsOn(host, "cacti")).toEqual([]);
  expect(verbsOn(host, "configmaps")).toEqual(["create", "get", "patch"]);
  expect(verbsOn(tenant, "configmaps")).not.toContain("patch");
});

test("a function that is deployed elsewhere has its writes, and `up` does not", () => {
  const remote: Config = { ...config, functions: [{ name: "fan-out", url: "http://fan-out.test" }] };
  expect(verbsOn(clusterPermissions(remote, [fanOut], "east"), "configmaps")).toEqual([]);
  const alone = functionPermissions(fanOut, []);
  expect(verbsOn(alone, "configmaps")).toEqual(["create", "get", "patch"]);
  expect(alone.flatMap(({ verbs }) => verbs)).not.toContain("watch");
});

test("a host allows exec only if its config, or its owner, says that a tenant has the kubelet API", () => {
  const kubelet = { listen: { host: "0.0.0.0", port: 10250 }, advertise: "192.0.2.10" };
  const told: Config = { ...config, clusters: { ...config.clusters, dev: { name: "dev", kubelet } } };
  expect(verbsOn(clusterPermissions(config, [], "east"), "pods/exec")).toEqual([]);
  expect(verbsOn(clusterPermissions(told, [], "east"), "pods/exec")).toContain("create");
  expect(verbsOn(clusterPermissions(config, [], "east", { kubelet: true }), "pods/exec")).toContain("create");
  expect(verbsOn(clusterPermissions(told, [], "dev"), "tokenreviews")).toEqual(["create"]);
  expect(verbsOn(clusterPermissions(told, [], "dev"), "certificatesigningrequests")).toEqual([]);
});

test("storage's rights are granted only where it is on, and the chart gets them as extra rules", async () => {
  const stored = configFromFlags({ tenant: "dev", host: "east", with: ["storage"] });
  const functions = await loadFunctions(stored);
  const podForward = functions.find(({ name }) => name === "pod-forward");
  expect(verbsOn(functionPermissions(podForward, config.links), "persistentvolumeclaims")).toEqual([]);
  expect(verbsOn(functionPermissions(podForward, stored.links), "persistentvolumeclaims")).toEqual(["get", "patch"]);
  expect(verbsOn(clusterPermissions(stored, functions, "east"), "persistentvolumes")).toEqual(["get"]);
  expect(verbsOn(clusterPermissions(stored, functions, "dev"), "persistentvolumeclaims")).not.toContain("delete");
  expect(chartValues(config, functions, "east").rbac.extraRules).toEqual([]);
  expect(JSON.stringify(chartValues(stored, functions, "east"))).toContain("storageclasses");
});

test.for([
  ["Ingress", "ingresses"],
  ["NetworkPolicy", "networkpolicies"],
  ["Gateway", "gateways"],
  ["Endpoints", "endpoints"],
] as const)("the plural of %s is %s", ([kind, plural]) => {
  expect(guessPlural({ apiVersion: "v1", kind })).toBe(plural);
});
