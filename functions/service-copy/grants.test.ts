import { LABEL, type Link, SERVICE, type Service, type SyncFunction } from "podferry";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import { ApiError } from "../../shared/k8s/mod.ts";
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

test("a load balancer gives up a node port that is no longer granted, and keeps the others", async () => {
  const asking = { type: "LoadBalancer", loadBalancerClass: "podferry.dev/east", ports: ports(30011, 30020, 32000) };
  const carried = { type: "LoadBalancer", ports: ports(30011, 30020, 31000) };
  const link = { expose: { ...granting.expose, loadBalancers: 1 } };
  expect(await copyOf(asking, link, carried, { [LABEL.balancer]: "true" })).toEqual({
    type: "LoadBalancer",
    allocateLoadBalancerNodePorts: false,
    ports: ports(30011, undefined, 31000),
  });
});

/** service-copy, on a host that refuses every write which has one of these fields. */
function refusing(fields: string[]): SyncFunction {
  const admit = (written: object): void => {
    const field = fields.find((each) => JSON.stringify(written).includes(`"${each}":`));
    if (field) throw new ApiError(422, "Invalid", `spec.${field} is refused`);
  };
  return {
    ...serviceCopy,
    handle(event, context) {
      const { target } = context;
      const create = async (object: Service) => {
        admit(object);
        return target.create(object);
      };
      const patch = async (seen: Service, change: object) => {
        admit(change);
        return target.patch(seen, change);
      };
      return serviceCopy.handle(event, { ...context, target: { ...target, create, patch } as typeof target });
    },
  };
}

test.each<[string[], Service["spec"]]>([
  [["nodePort"], { ...closed, externalIPs: open.externalIPs }],
  [["externalIPs"], { type: "NodePort", ports: open.ports }],
  [["nodePort", "externalIPs"], closed],
])("a copy is made, and follows its original, without the %j that the host refuses", async (fields, rest) => {
  const harness = createHarness(refusing(fields), { link: granting });
  for (const app of ["blue", "green"]) {
    const source = service({ type: "NodePort", clusterIPs: ["10.112.0.7"], ports: ports(30011), selector: { app } });
    const failure = await harness.change("tenant", source).then(() => undefined, String);
    expect((await harness.host.get(SERVICE, metadata))?.spec).toEqual({ ...rest, selector: { app } });
    if (app === "green") expect(failure).toContain("is refused");
  }
});
