import { expect } from "vitest";
import { ENDPOINT_SLICE, EVENT, type KubeObject, SERVICE, SERVICE_NAME, type Service } from "../../shared/k8s/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";
import { QUICK_RECOVERY, type Scene, test, until, useTimers } from "../support/mod.ts";

useTimers(QUICK_RECOVERY);

function toldOf(s: Scene, { metadata: { name } }: KubeObject, reason: string): Promise<string> {
  const query = { namespace: s.namespace, fieldSelector: `involvedObject.name=${name},reason=${reason}` };
  return until(`${name} has the Event ${reason}`, async () => (await s.tenant.list(EVENT, query))[0]?.message);
}

const ownNamespace = (s: Scene) => ({ namespaces: `kubernetes.io/metadata.name=${s.namespace}` });

test("two replicas carry no more load balancers than the host allows, and a lost NATS ends none", async ({ scene }) => {
  const s = await scene();
  const { tenant, host, namespace } = s;
  const home = hostNamespace(tenant.name, namespace);
  const allow = (loadBalancers: number) =>
    s.writeConfig({ link: { pods: ownNamespace(s), expose: { loadBalancers } } });
  const ask = (name: string): Promise<Service> => {
    const spec = {
      type: "LoadBalancer",
      loadBalancerClass: `podferry.dev/${host.name}`,
      loadBalancerSourceRanges: ["192.0.2.0/24"],
      externalTrafficPolicy: "Local",
      ports: [{ port: 80 }],
    };
    return tenant.create({ ...SERVICE, metadata: { namespace, name }, spec });
  };
  const carried = async () =>
    (await host.list(SERVICE, { namespace: home })).filter(({ spec }) => spec.type === "LoadBalancer");
  const exactly = (count: number) =>
    until(`${count} are carried`, async () => {
      const now = await carried();
      return now.length === count && now;
    });
  const shown = async ({ metadata: { name } }: Service) =>
    (await tenant.get(SERVICE, { namespace, name }))?.status?.loadBalancer?.ingress;
  allow(2);
  await s.granted();
  s.up();
  s.up();
  await until("the link is up", () => s.mirror());
  const sources = await Promise.all(["a", "b", "c", "d"].map(ask));
  const [first, second] = (await exactly(2)) as [Service, Service];
  const waiting = sources.filter(
    ({ metadata }) => ![first, second].some((each) => each.metadata.name === metadata.name),
  );
  for (const each of waiting) expect(await toldOf(s, each, "TooManyLoadBalancers")).toContain("at most 2");
  expect(first.spec).toMatchObject({ loadBalancerSourceRanges: ["192.0.2.0/24"], externalTrafficPolicy: "Local" });

  await s.nats.restart();
  const involvedObject = { ...SERVICE, namespace: home, name: first.metadata.name, uid: first.metadata.uid };
  await host.create({
    ...EVENT,
    metadata: { namespace: home, name: "ensured" },
    involvedObject,
    reason: "Ensured",
    message: "it is ready",
  });
  for (const each of [first, second])
    await host.patch(
      each,
      { status: { loadBalancer: { ingress: [{ ip: "192.0.2.50" }] } } },
      { subresource: "status" },
    );
  expect(await until("the status is back", () => shown(first))).toEqual([{ ip: "192.0.2.50", ipMode: "Proxy" }]);
  expect(await toldOf(s, first, "Ensured")).toBe("it is ready");
  expect((await carried()).map(({ spec }) => spec)).toEqual([first.spec, second.spec]);

  for (const each of waiting) await tenant.delete(each);
  allow(1);
  const [left] = (await exactly(1)) as [Service];
  const ended = left.metadata.name === first.metadata.name ? second : first;
  await until("its status goes", async () => !(await shown(ended)));
  expect((await host.get(SERVICE, ended.metadata))?.spec).toMatchObject({
    type: "ClusterIP",
    clusterIP: ended.spec.clusterIP,
  });

  const closing = { type: "ClusterIP", loadBalancerSourceRanges: null };
  await tenant.patch({ ...SERVICE, metadata: { namespace, name: left.metadata.name } }, { spec: closing });
  await until(
    "its place passes on",
    async () => (await carried()).map(({ metadata }) => metadata.name).join() === ended.metadata.name,
  );
});

test("an endpoint within the host's ranges is refused with an Event, and one that moves there is taken away", async ({
  scene,
}) => {
  const s = await scene();
  const { tenant, host, namespace } = s;
  const clusters = {
    [tenant.name]: { kubeconfig: tenant.kubeconfig },
    [host.name]: { kubeconfig: host.kubeconfig, ranges: ["10.244.0.0/16"] },
  };
  s.writeConfig({ link: { pods: ownNamespace(s), network: { routed: ["10.0.0.0/8"] } }, config: { clusters } });
  await s.granted();
  s.up();
  const at = (...addresses: string[]) => addresses.map((address) => ({ addresses: [address] }));
  const metadata = { namespace, name: "by-hand", labels: { [SERVICE_NAME]: "legacy" } };
  const slice = await tenant.create({
    ...ENDPOINT_SLICE,
    metadata,
    addressType: "IPv4",
    ports: [{ port: 8080 }],
    endpoints: at("10.60.0.5", "10.244.0.99"),
  });
  const copy = () => host.get(ENDPOINT_SLICE, { namespace: hostNamespace(tenant.name, namespace), name: "by-hand" });
  expect((await until("it is copied", copy)).endpoints).toMatchObject(at("10.60.0.5"));
  expect(await toldOf(s, slice, "EndpointRefused")).toContain(`10.244.0.99 is within ${host.name}'s own ranges`);
  await tenant.patch(slice, { endpoints: at("10.244.0.5") });
  await until("the copy goes", async () => !(await copy()));
});
