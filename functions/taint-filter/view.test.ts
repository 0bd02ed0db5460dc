import { NODE, type Node } from "podferry";
import type { Toleration } from "podferry/k8s";
import { NODE_USAGE } from "podferry/policy";
import { expect, test } from "vitest";
import { parseTaint, parseToleration } from "../../shared/k8s/mod.ts";
import { sampleLink } from "../../test/support/samples.ts";
import { visibleTaints } from "./taints.ts";
import { lentView, withheldView } from "./view.ts";

test.each<[string, string | Toleration, "hidden" | "shown"]>([
  ["dedicated=dev:NoSchedule", "dedicated=dev:NoSchedule", "hidden"],
  ["dedicated=dev:NoExecute", "dedicated", "hidden"],
  ["dedicated=dev:NoSchedule", { operator: "Exists" }, "hidden"],
  ["dedicated=ci:NoSchedule", "dedicated=dev:NoSchedule", "shown"],
  ["dedicated=dev:NoExecute", "dedicated=dev:NoSchedule", "shown"],
  ["spot:NoExecute", { key: "spot", operator: "Exists", effect: "NoExecute", tolerationSeconds: 0 }, "shown"],
  ["node.kubernetes.io/not-ready:NoExecute", "other", "hidden"],
  ["node.kubernetes.io/unschedulable:NoSchedule", "other", "hidden"],
  ["node.kubernetes.io/out-of-service:NoExecute", "other", "shown"],
])("the taint %s, under the toleration %j, is %s", (taint, toleration, expected) => {
  const tolerations = [typeof toleration === "string" ? parseToleration(toleration) : toleration];
  expect(visibleTaints([parseTaint(taint)], tolerations)).toEqual(expected === "shown" ? [parseTaint(taint)] : []);
});

const node: Node = {
  ...NODE,
  metadata: {
    name: "n1",
    uid: "node-uid",
    labels: {
      disk: "ssd",
      "node-role.kubernetes.io/worker": "",
      "node-role.kubernetes.io/control-plane": "",
      "node-restriction.kubernetes.io/pci": "true",
      "example.com.node-restriction.kubernetes.io/fips": "true",
      "podferry.dev/anything": "x",
      "karpenter.sh/nodepool": "default",
    },
  },
  spec: { podCIDR: "10.1.0.0/24", providerID: "aws:///i-1", unschedulable: true },
  status: {
    capacity: { cpu: "8" },
    allocatable: { cpu: "8", memory: "1Gi", pods: "110", "example.test/gpu": "2" },
    conditions: [{ type: "Ready", status: "True", lastHeartbeatTime: "now" }],
    volumesInUse: ["somebody's"],
  },
};

test("a view has what a tenant may know, and what others have left free", () => {
  const requests = {
    "": { cpu: "1500m", memory: "2Gi", pods: "2" },
    ci: { cpu: "500m", pods: "1", "example.test/gpu": "1" },
    dev: { cpu: "4", pods: "9" },
  };
  const { lent, status } = lentView(node, { ...NODE_USAGE, metadata: { name: "n1" }, requests }, sampleLink());
  expect(lent).toEqual({
    uid: "node-uid",
    providerId: "aws:///i-1",
    labels: { disk: "ssd", "node-role.kubernetes.io/worker": "" },
    taints: [],
    cordoned: true,
  });
  expect(status).toEqual({
    capacity: { cpu: "8" },
    allocatable: { cpu: "6", memory: "0", pods: "107", "example.test/gpu": "1" },
    conditions: [{ type: "Ready", status: "True" }],
  });
});

test("of a node that is not lent, only the conditions are told", () => {
  const { lent, status } = withheldView(node);
  expect([lent, status]).toEqual([undefined, { conditions: [{ type: "Ready", status: "True" }] }]);
});

test("a link may drop further labels", () => {
  const link = sampleLink({ nodes: { dropLabels: ["node-role.*"] } });
  expect(lentView(node, undefined, link).lent?.labels).toEqual({ disk: "ssd" });
});
