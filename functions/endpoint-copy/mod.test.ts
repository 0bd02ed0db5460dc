import { ENDPOINT_SLICE, type EndpointSlice, SERVICE_NAME, SLICE_MANAGER } from "podferry/k8s";
import { SYNC_VERDICT } from "podferry/policy";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import endpointCopy from "./mod.ts";

const link = { network: { routed: ["0.0.0.0/0", "::/0"] }, hostRanges: ["10.244.0.0/16", "fd00:244::/48"] };
const metadata = { namespace: "shop", name: "db-1" };
const ports = [{ name: "sql", port: 5432 }];

async function carried(slice: Partial<EndpointSlice>, labels = {}, routed = link.network.routed) {
  const harness = createHarness(endpointCopy, { link: { ...link, network: { routed } } });
  const marks = { labels: { [SERVICE_NAME]: "db", ...labels }, annotations: { "example.test/weight": "9" } };
  await harness.change("tenant", {
    ...ENDPOINT_SLICE,
    metadata: { ...metadata, ...marks },
    addressType: "IPv4",
    ports,
    ...slice,
  });
  const [verdict] = await harness.host.list(SYNC_VERDICT);
  return { copy: await harness.host.get(ENDPOINT_SLICE, metadata), said: verdict?.message };
}

test("an endpoint keeps its hostname and conditions, and nothing that names the tenant's own objects", async () => {
  const kept = { addresses: ["10.52.0.7"], hostname: "db-1", conditions: { ready: false, serving: true } };
  const endpoint = {
    ...kept,
    nodeName: "w1",
    zone: "a",
    targetRef: { kind: "Pod" },
    hints: { forZones: [{ name: "a" }] },
  };
  const { copy, said } = await carried({ endpoints: [endpoint] }, { team: "a" });
  expect([copy?.endpoints, copy?.ports, said]).toEqual([[kept], ports, undefined]);
  expect(copy?.metadata.labels).toMatchObject({ [SERVICE_NAME]: "db", [SLICE_MANAGER]: "podferry.dev" });
  expect(JSON.stringify(copy)).not.toMatch(/team|weight/);
});

test.each([
  ["10.244.0.99", "within east's own ranges"],
  ["fd00:244::9", "within east's own ranges"],
  ["10.0244.0.91", "canonical form"],
  ["::ffff:10.244.0.9", "canonical form"],
  ["::ffff:af4:9", "special address"],
  ["127.0.0.1", "special address"],
  ["169.254.169.254", "special address"],
])("%s is left out with the cause, and the rest is carried", async (address, cause) => {
  const { copy, said } = await carried({
    endpoints: [{ addresses: [address] }, { addresses: ["10.52.0.7", address] }],
  });
  expect(copy?.endpoints).toEqual([{ addresses: ["10.52.0.7"] }]);
  expect(said).toContain(`${address} is`);
  expect(said).toContain(cause);
});

test("a slice of names, or with no routed address, has no copy", async () => {
  const endpoints = [{ addresses: ["10.52.0.7"] }];
  expect(await carried({ addressType: "FQDN", endpoints })).toEqual({ said: expect.stringContaining("is a name") });
  expect(await carried({ endpoints }, {}, ["10.60.0.0/16"])).toEqual({
    said: expect.stringContaining("outside network.routed"),
  });
});

test("the pods on the host itself are left to its own controller, with no warning", async () => {
  const selected = { [SLICE_MANAGER]: "endpointslice-controller.k8s.io" };
  expect(await carried({ endpoints: [{ addresses: ["10.244.3.3"] }] }, selected)).toEqual({});
});
