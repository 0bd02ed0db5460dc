import { expect, test } from "vitest";
import { configFromFlags } from "../../../shared/config/mod.ts";
import { loadFunctions } from "../../hosting/load-functions.ts";
import { chartValues } from "./mod.ts";

const plain = configFromFlags({ tenant: "dev", host: "east" });
const dev = { name: "dev", egress: { socket: "/run/egress.sock" } };
const withSocket = { ...plain, clusters: { ...plain.clusters, dev } };
const functions = await loadFunctions(plain);

test.each([
  ["east", plain, false, []],
  ["east", plain, true, ["pods/portforward"]],
  ["east", withSocket, false, ["pods/portforward"]],
  ["dev", plain, false, []],
  ["dev", withSocket, false, ["endpointslices", "mutatingwebhookconfigurations", "validatingwebhookconfigurations"]],
])("the rights that an egress socket adds in %s (%#)", (cluster, config, egress, expected) => {
  const { extraRules } = chartValues(config, functions, cluster, { egress }).rbac;
  expect(extraRules.flatMap(({ resources }) => resources).sort()).toEqual(expected);
});

test("without a socket, --inspect lets check list the webhooks", () => {
  const { extraRules } = chartValues(plain, functions, "dev", { inspect: true }).rbac;
  const webhooks = ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"];
  expect(extraRules.flatMap(({ resources }) => resources)).toEqual(expect.arrayContaining(webhooks));
});
