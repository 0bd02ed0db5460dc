import {
  CONFIG_MAP,
  defineFunction,
  type Link,
  type LinkContext,
  NAMESPACE,
  NODE,
  type Node,
  SERVICE,
  type Service,
  SYSTEM_NAMESPACE,
  type SyncFunction,
} from "podferry";
import { LENT_NAMESPACE, MOST_LISTED_NAMESPACES, systemNamespace, TENANT_DNS } from "podferry/policy";
import { createHarness, type Effects } from "podferry/testing";
import { expect, test } from "vitest";
import { ApiError } from "../../shared/k8s/mod.ts";
import { sampleLink } from "../../test/support/samples.ts";
import { corefileFor } from "./corefile.ts";
import { keepAddress } from "./keep-address.ts";
import { keepApi } from "./keep-api.ts";
import tenantDns from "./mod.ts";

const dns = { image: "coredns", replicas: 2 };
const shop = { ...NAMESPACE, metadata: { name: "shop" } };
const lentShop = { ...LENT_NAMESPACE, metadata: { name: "shop" } };

test("nothing but DNS labels reaches the Corefile", () => {
  const hostile = ["a }\nimport /etc/*", "{$HOME}", "a.b", "", "Shop"];
  expect(corefileFor(sampleLink(), [...hostile, "shop"])).toEqual(corefileFor(sampleLink(), ["shop"]));
  expect(corefileFor({ ...sampleLink(), domains: { tenant: "import" } }, []).text).toContain(
    "\nimport. cluster.local. {",
  );
});

test("a Corefile always fits in a ConfigMap, and keeps the first namespaces", () => {
  const names = Array.from({ length: MOST_LISTED_NAMESPACES }, (_, index) => `${index}`.padEnd(63, "x"));
  const { text, leftOut } = corefileFor(sampleLink(), names);
  expect(text.length).toBeLessThan(2 ** 20);
  expect(leftOut).toEqual(names.slice(-leftOut.length));
  expect(names.length - leftOut.length).toBeGreaterThan(2000);
});

test.each([true, undefined])(
  "the Corefile has the namespaces, whether or not the tenant lists them: %s",
  async (listsNamespaces) => {
    const harness = createHarness(tenantDns, { link: { dns, listsNamespaces }, tenant: [shop] });
    const { writes } = await harness.change("host", lentShop);
    expect(writes).toMatchObject([
      { verb: "create", object: { data: { Corefile: expect.stringContaining(" .shop.svc.") } } },
    ]);
    expect((await harness.change("host", lentShop)).writes).toEqual([]);
  },
);

test("a function with no system trigger cannot be led into the system namespace", async () => {
  const misled = defineFunction({
    on: [{ side: "tenant", ...NAMESPACE }],
    writes: "host",
    handle: (_event, { target }) =>
      target.create({ ...CONFIG_MAP, metadata: { namespace: SYSTEM_NAMESPACE, name: "dns" } }),
  });
  await expect(createHarness(misled).change("tenant", shop)).rejects.toThrow("dev has no namespace (system)");
  expect(systemNamespace("dev")).not.toMatch(/-[0-9a-f]{6}$/);
});

test.each<[string, Partial<Link>, string[]]>([
  ["an address that the tenant tells", { apiServer: "https://192.0.2.10:6443" }, ["192.0.2.10:6443"]],
  ["one within the host's ranges", { apiServer: "https://10.244.0.9" }, []],
  ["one in another form", { apiServer: "https://[::ffff:10.244.0.9]" }, []],
  ["one with a leading zero", { apiServer: "https://10.0244.0.91:6443" }, []],
  ["one of IPv6", { apiServer: "https://[2001:db8::7]:6443/dev" }, ["2001:db8::7:6443"]],
  ["one that the host's config has", { configuredApiServer: "https://10.244.0.9" }, ["10.244.0.9:443"]],
  ["loopback, though the host's config has it", { configuredApiServer: "https://127.0.0.1:6443" }, []],
  [
    "the passing addresses of a name",
    { apiServer: "https://dev.example:6443" },
    ["192.0.2.7:6443", "2001:db8::7:6443"],
  ],
])("kubernetes.default leads to %s", async (_what, settings, endpoints) => {
  const resolve = async () => ["10.244.0.9", "192.0.2.7", "2001:db8::7"];
  const api: SyncFunction<Link> = {
    ...tenantDns,
    handle: (_event, context: LinkContext) => keepApi({ ...context, resolve }),
  };
  const harness = createHarness(api, { link: { dns, hostRanges: ["10.244.0.0/16"], ...settings } });
  const slices = (await harness.change("host", lentShop)).writes
    .map(({ object }) => object)
    .filter(({ kind }) => kind === "EndpointSlice");
  expect(
    slices.flatMap((slice) => slice.endpoints.map(({ addresses }) => `${addresses}:${slice.ports[0].port}`)),
  ).toEqual(endpoints);
});

const CONTROL_PLANE = "node-role.kubernetes.io/control-plane";
const node = (name: string, labels = {}): Node => ({ ...NODE, metadata: { name, labels } });

test("the DNS runs on the control plane only while the host has no workers", async () => {
  const [worker, controlPlane] = [node("worker"), node("control-plane", { [CONTROL_PLANE]: "" })];
  const harness = createHarness(tenantDns, { link: { dns }, host: [worker] });
  const keepsOff = ({ writes }: Effects): boolean[] =>
    writes.map(({ object, patch = object }) =>
      JSON.stringify(patch).includes(`"${CONTROL_PLANE}","operator":"DoesNotExist"`),
    );
  expect(keepsOff(await harness.change("host", controlPlane))).toEqual([true]);
  expect(keepsOff(await harness.change("host", controlPlane))).toEqual([]);
  const alone = await harness.delete("host", worker);
  expect([keepsOff(alone), alone.calls[0]?.outcome]).toEqual([[false], { againInMs: expect.any(Number) }]);
});

test("no new pod gets an address that the DNS has lost, and the DNS takes another after a while", async () => {
  const began = new Date();
  let now = began;
  let free = ["10.96.0.53"];
  // This host deletes a Service whose address is no longer to be had.
  const allocating: SyncFunction<Link> = {
    ...tenantDns,
    async handle(_event, context: LinkContext) {
      const { host, target } = context;
      const { object: current } = await host.get(SERVICE, { namespace: SYSTEM_NAMESPACE, name: "dns" });
      if (current && !free.includes(current.spec.clusterIP ?? "")) await target.delete(current);
      const create = async (service: Service): Promise<void> => {
        const { clusterIP = free[0] ?? "" } = service.spec;
        if (!free.includes(clusterIP)) throw new ApiError(422, "Invalid", `${clusterIP} is already allocated`);
        await target.create({ ...service, spec: { ...service.spec, clusterIP } });
      };
      return keepAddress(began.toISOString(), { ...context, target: { ...target, create } as typeof target });
    },
  };
  const harness = createHarness(allocating, { link: { dns }, now: () => now });
  const wake = () => harness.change("host", lentShop);
  const told = async () => (await harness.host.get(TENANT_DNS, { name: "dev" }))?.address;
  await wake();
  await wake();
  expect(await told()).toBe("10.96.0.53");

  free = ["10.96.0.54"];
  await expect(wake()).rejects.toThrow("already allocated");
  expect(await told()).toBeUndefined();
  now = new Date(began.getTime() + 61_000);
  await wake();
  await wake();
  expect(await told()).toBe("10.96.0.54");
});
