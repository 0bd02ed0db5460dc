import { expect, test, vi } from "vitest";
import { Store } from "../../bridge/store.ts";
import { POD, type Pod } from "../../k8s/mod.ts";
import { LABEL, NODE_USAGE, type NodeUsage } from "../../protocol/mod.ts";
import { hostNamespace } from "../names.ts";
import { Usage } from "./usage-index.ts";

vi.useFakeTimers();

function usageFor(tenants: string[]) {
  const published: string[] = [];
  const onChange = (node: string) => void published.push(node);
  const usage = new Usage(
    new Store<NodeUsage>({ kind: NODE_USAGE, publishers: new Map(), placesOf: () => [], onChange }),
  );
  usage.lendTo(tenants);
  usage.start();
  let count = 0;
  const place = (nodeName: string): void => {
    const labels = { [LABEL.tenant]: "dev", [LABEL.tenantNamespace]: "a" };
    const metadata = { namespace: hostNamespace("dev", "a"), name: `pod-${++count}`, labels };
    usage.track(metadata.name, { ...POD, metadata, spec: { nodeName, containers: [] } } as Pod);
  };
  return { usage, published, place };
}

test("a lone tenant's pods are news only once there is a second tenant", () => {
  const { usage, published, place } = usageFor(["dev"]);
  place("n");
  expect(published).toEqual([]);
  usage.lendTo(["dev", "ml"]);
  expect(published).toEqual(["n"]);
});

test.each([
  { tenants: 2, nodes: 1, lastAfterMs: 1000 },
  { tenants: 21, nodes: 10, lastAfterMs: 10_000 },
  { tenants: 21, nodes: 600, lastAfterMs: 60_900 },
])("$nodes busy nodes of $tenants tenants are all published by $lastAfterMs ms, once a round", async (sizes) => {
  const { published, place } = usageFor([
    "dev",
    ...Array.from({ length: sizes.tenants - 1 }, (_, index) => `t${index}`),
  ]);
  for (let pod = 0; pod < 3 * sizes.nodes; pod++) place(`n${pod % sizes.nodes}`);
  await vi.advanceTimersByTimeAsync(sizes.lastAfterMs - 1);
  expect(published).toHaveLength(sizes.nodes);
  await vi.runAllTimersAsync();
  expect(published).toHaveLength(sizes.nodes + 1);
  expect(new Set(published).size).toBe(sizes.nodes);
});
