import { LABEL, type Link, SERVICE, type Service } from "podferry";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import serviceCopy from "./mod.ts";

const metadata = { namespace: "shop", name: "web" };
const granting = { network: { serviceRange: "10.112.0.0/16" }, expose: { nodePorts: { first: 30010, last: 30019 } } };
const service = (spec: Service["spec"], labels = {}): Service => ({
  ...SERVICE,
  metadata: { ...metadata, labels },
  spec,
});
const ports = (...numbers: (number | undefined)[]) =>
  numbers.map((nodePort, index) => ({ name: `p${index}`, port: 80 + index, nodePort }));
const closed = { type: "ClusterIP", ports: ports(undefined) };

async function copyOf(source: Service["spec"], link: Partial<Link>, before?: Service["spec"], labels = {}) {
  const host = before ? [service(before, { [LABEL.copy]: "true", ...labels })] : [];
  const harness = createHarness(serviceCopy, { link: { dns: { image: "dns", replicas: 1 }, ...link }, host });
  await harness.change("tenant", service(source));
  return (await harness.host.get(SERVICE, metadata))?.spec;
}

test.each<[string, Service["spec"], Service["spec"]]>([
  [
    "a cluster IP in the range",
    { ...closed, clusterIPs: ["10.112.0.7", "fd00::7"] },
    { ...closed, externalIPs: ["10.112.0.7"] },
  ],
  ["an external IP in the range", { ...closed, clusterIPs: ["10.96.0.7"], externalIPs: ["10.112.0.9"] }, closed],
  [
    "granted node ports",
    { type: "NodePort", ports: ports(30010, 30019) },
    { type: "NodePort", ports: ports(30010, 30019) },
  ],
  [
    "a load balancer's granted node port",
    { type: "LoadBalancer", ports: ports(30011) },
    { type: "NodePort", ports: ports(30011) },
  ],
  [
    "one node port too many",
    { type: "NodePort", ports: ports(30019, 30020) },
    { type: "ClusterIP", ports: ports(undefined, undefined) },
  ],
])("the copy of a Service with %s", async (_what, source, wanted) => {
  expect(await copyOf(source, granting)).toEqual(wanted);
});

const open = { type: "NodePort", externalIPs: ["10.112.0.7"], ports: ports(30011) };

test("a grant that is given or taken back reaches the copies that exist", async () => {
  const source = { type: "NodePort", clusterIPs: ["10.112.0.7"], ports: ports(30011) };
  expect(await copyOf(source, granting, closed)).toEqual(open);
  expect(await copyOf(source, {}, open)).toEqual(closed);
});

test.each([open, { type: "LoadBalancer", ports: ports(31000) }])(
  "what the host's owner has opened by hand stays: $type",
  async (byHand) => {
    expect(await copyOf(closed, {}, byHand)).toEqual(byHand);
  },
);

test("a load balancer keeps the host's node ports, and ends when its original or the link no longer has one", async () => {
  const asking = { type: "LoadBalancer", loadBalancerClass: "podferry.dev/east", ports: ports(32000) };
  const carried = { type: "LoadBalancer", loadBalancerSourceRanges: ["192.0.2.0/24"], ports: ports(31000) };
  const mark = { [LABEL.balancer]: "true" };
  const link = { expose: { loadBalancers: 1 } };
  expect(await copyOf(asking, link, carried, mark)).toEqual(carried);
  expect(await copyOf({ ...asking, loadBalancerClass: "podferry.dev/west" }, link, carried, mark)).toEqual(closed);
  expect(await copyOf(asking, {}, carried, mark)).toEqual(closed);
});
