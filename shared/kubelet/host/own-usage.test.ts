import { expect, test } from "vitest";
import { type OwnPods, ownMetrics, ownSummary } from "./own-usage.ts";

const PODS: OwnPods = new Map([["dev-web-abc123/app", { namespace: "web", uid: "tenant-uid", containers: ["main"] }]]);

test("metrics keep the node's totals and the tenant's own containers", () => {
  const lines = [
    "# TYPE container_cpu_usage_seconds_total counter",
    'container_cpu_usage_seconds_total{container="main",namespace="dev-web-abc123",pod="app"} 1.5 1700000000000',
    'container_cpu_usage_seconds_total{container="mesh",namespace="dev-web-abc123",pod="app"} 2 1700000000000',
    'container_cpu_usage_seconds_total{container="main",namespace="web",pod="app"} 3 1700000000000',
    'pod_cpu_usage_seconds_total{namespace="dev-web-abc123",pod="app"} 3.5 1700000000000',
    'pod_cpu_usage_seconds_total{namespace="dev-web-abc123",pod="hosts-own"} 4 1700000000000',
    'node_future_total{workload="secret"} 5',
    "node_cpu_usage_seconds_total 99 1700000000000",
  ];
  expect(ownMetrics(lines.join("\n"), PODS).split("\n")).toEqual([
    lines[0],
    'container_cpu_usage_seconds_total{container="main",namespace="web",pod="app"} 1.5 1700000000000',
    'pod_cpu_usage_seconds_total{namespace="web",pod="app"} 3.5 1700000000000',
    lines[7],
    "",
  ]);
});

test("a summary speaks of the mirror and the tenant's pods", () => {
  const stats = (namespace: string) => ({
    podRef: { namespace, name: "app", uid: "host-uid" },
    containers: [{ name: "main" }, { name: "mesh" }],
    cpu: { usageNanoCores: 7 },
  });
  const node = { nodeName: "n1", systemContainers: [], cpu: { usageNanoCores: 9 } };
  expect(ownSummary({ node, pods: [stats("web"), stats("dev-web-abc123")] }, PODS, "east-n1")).toEqual({
    node: { nodeName: "east-n1", cpu: node.cpu },
    pods: [
      { ...stats("web"), podRef: { namespace: "web", name: "app", uid: "tenant-uid" }, containers: [{ name: "main" }] },
    ],
  });
});
