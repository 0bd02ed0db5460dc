import { LABEL, SERVICE, type Service } from "podferry";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import balancerStatus from "./mod.ts";

const name = { namespace: "shop", name: "web" };
const copy: Service = {
  ...SERVICE,
  metadata: { ...name, labels: { [LABEL.copy]: "true", [LABEL.balancer]: "true" } },
  spec: { type: "LoadBalancer" },
  status: { loadBalancer: { ingress: [{ ip: "192.0.2.50" }] } },
};

test.each([
  ["has just been made again gets it at once", "2026-01-01T12:00:00Z", [{ ip: "192.0.2.50", ipMode: "Proxy" }]],
  ["has just lost it to another controller waits", "2026-01-01T11:00:00Z", undefined],
])("where a copy has its status, a Service that %s", async (_what, creationTimestamp, ingress) => {
  const now = () => new Date("2026-01-01T12:00:01Z");
  const harness = createHarness(balancerStatus, { link: { expose: { loadBalancers: 1 } }, host: [copy], now });
  const spec = { type: "LoadBalancer", loadBalancerClass: "podferry.dev/east" };
  await harness.change("tenant", { ...SERVICE, metadata: { ...name, creationTimestamp }, spec });
  expect((await harness.tenant.get(SERVICE, name))?.status?.loadBalancer?.ingress).toEqual(ingress);
});
