// No Gateway controller runs here. The definitions take any fields, and the test writes the status.
import { HTTP_ROUTE } from "../../shared/k8s/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";
import { sampleService } from "../support/expose-samples.ts";
import { test, until } from "../support/mod.ts";
import { type CustomKind, copyOf, define, isServed, objectOf, onHost } from "../sync/kinds.ts";
import { eventOn } from "../sync/reports.ts";

const GROUP = "gateway.networking.k8s.io";
const ROUTE: CustomKind = HTTP_ROUTE;
const GRANT: CustomKind = { apiVersion: `${GROUP}/v1beta1`, kind: "ReferenceGrant" };

test("a route and its grant are carried, though the tenant has no definitions and the host lacks one", async ({
  scene,
  expect,
}) => {
  const s = await scene({ nodes: 0 });
  const { tenant, host, namespace } = s;
  const pods = { namespaces: `kubernetes.io/metadata.name in (${namespace}, ${namespace}-other)` };
  s.writeConfig({ link: { pods, expose: { gateways: ["edge/shared"], hostnames: ["*.dev.example"] } } });
  await s.granted();
  const up = s.up();
  const [other] = await Promise.all([
    s.addNamespace({ suffix: "other" }),
    define(s, [host], ROUTE),
    define(s, [host], GRANT),
  ]);
  await Promise.all([isServed(tenant, ROUTE), isServed(tenant, GRANT)]);

  const from = [{ group: GROUP, kind: "HTTPRoute", namespace }];
  const to = [{ group: "", kind: "Service" }];
  const grant = await tenant.create({ ...GRANT, metadata: { namespace: other, name: "api" }, spec: { from, to } });
  const api = await tenant.create(sampleService({ namespace: other, name: "api" }));
  const shared = { namespace: "edge", name: "shared" };
  const rules = [{ backendRefs: [{ namespace: other, name: "api", port: 80 }] }];
  const spec = { parentRefs: [{ name: "home" }, shared], hostnames: ["shop.dev.example"], rules };
  const route = await tenant.create(objectOf(s, ROUTE, "shop", spec));
  const atHome = { parentRef: { name: "home" }, controllerName: "example.test/home", conditions: [] };
  await tenant.patch(route, { status: { parents: [atHome] } }, { subresource: "status" });

  const copy = await copyOf(s, route);
  expect(copy.spec.parentRefs).toMatchObject([shared]);
  expect(copy.spec.rules[0].backendRefs[0].namespace).toBe(hostNamespace(tenant.name, other));
  expect((await copyOf(s, grant)).spec).toEqual({ from: [{ ...from[0], namespace: copy.metadata.namespace }], to });

  const conditions = [{ type: "Accepted", status: "True", message: "", observedGeneration: 1 }];
  const accepted = { parentRef: copy.spec.parentRefs[0], controllerName: "example.test/edge", conditions };
  await host.patch(copy, { status: { parents: [accepted] } }, { subresource: "status" });
  const entries = async (count: number): Promise<object[] | false> => {
    const { parents } = (await tenant.get(ROUTE, route.metadata))?.status ?? {};
    return parents.length === count && parents;
  };
  const own = { parentRef: shared, controllerName: `podferry.dev/${host.name}`, conditions };
  expect(await until("the status is back", () => entries(2))).toEqual([atHome, own]);

  const checked = await s.cli("check");
  expect(checked.stdout).toContain("it has no kind GRPCRoute");
  expect(checked.code, "a kind that the host lacks fails no check").toBe(0);

  await tenant.patch(api, { spec: { type: "ExternalName", externalName: "db.example" } });
  await tenant.delete(grant);
  await eventOn(s, route, "BackendRefused");
  expect(await host.get(ROUTE, onHost(s, "shop"))).toBeUndefined();
  expect(await until("podferry's entry goes", () => entries(1))).toEqual([atHome]);
  await until("the grant goes", async () => !(await host.get(GRANT, onHost(s, "api", other))));
  expect(up.output()).not.toMatch(/forbidden/i);
});
