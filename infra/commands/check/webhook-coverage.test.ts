import { expect, test } from "vitest";
import { blockedWrites, type Writes } from "./webhook-coverage.ts";

const WRITES: Writes = {
  user: "podferry",
  permissions: [
    { group: "", resource: "nodes", verbs: ["create", "patch"] },
    { group: "", resource: "pods", verbs: ["delete", "list"] },
    { group: "", resource: "pods/status", verbs: ["patch"] },
    { group: "", resource: "services", verbs: ["list"] },
    { group: "coordination.k8s.io", resource: "leases", namespace: "kube-node-lease", verbs: ["patch"] },
  ],
  namespaces: [
    { name: "kube-node-lease", isLent: false },
    { name: "shop", labels: { team: "shop" }, isLent: true },
    { name: "home", labels: { team: "home" }, isLent: false },
  ],
  labels: { nodes: [{ pool: "lent" }], pods: [{ app: "web" }] },
};
const ALL = { operations: ["*"], apiGroups: ["*"], resources: ["*/*"] };
const EVERYTHING = ["nodes", "pods", "pods/status", "leases"];

test.each([
  ["everything", {}, {}, EVERYTHING],
  ["no subresource", { resources: ["*"] }, {}, ["nodes", "pods", "leases"]],
  ["every status", { resources: ["*/status"] }, {}, ["pods/status"]],
  ["new pods", { operations: ["CREATE"], resources: ["pods"] }, {}, []],
  ["deletions", { operations: ["DELETE"] }, {}, ["pods"]],
  ["its own group", { apiGroups: ["example.test"] }, {}, []],
  ["cluster scope", { scope: "Cluster" }, {}, ["nodes"]],
  ["everything, and fails open", {}, { failurePolicy: "Ignore" }, []],
  ["a lent namespace", {}, { namespaceSelector: { matchLabels: { team: "shop" } } }, ["nodes", "pods", "pods/status"]],
  ["a namespace at home", {}, { namespaceSelector: { matchLabels: { team: "home" } } }, ["nodes"]],
  ["some objects", {}, { objectSelector: { matchExpressions: [{ key: "pool", operator: "Exists" }] } }, ["nodes"]],
  ["other users", {}, { matchConditions: [{ expression: 'request.userInfo.username != "podferry"' }] }, []],
  ["some requests", {}, { matchConditions: [{ expression: "!request.dryRun" }] }, EVERYTHING],
])("a webhook for %s", (_, rule, settings, expected) => {
  const webhook = { name: "hook", clientConfig: {}, rules: [{ ...ALL, ...rule }], ...settings };
  expect(blockedWrites(webhook, WRITES)).toEqual(expected);
});
