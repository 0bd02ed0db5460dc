import { GRPC_ROUTE, HTTP_ROUTE } from "podferry/k8s";
import { hostNamespace, SYNC_VERDICT } from "podferry/policy";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import { sampleService } from "../../test/support/expose-samples.ts";
import routeCopy from "./mod.ts";
import { GATEWAY_GROUP, REFERENCE_GRANT } from "./route.ts";

const NAME = { namespace: "shop", name: "shop" };
const SHARED = { namespace: "edge", name: "shared" };
const LONG = "n".repeat(63);
const mirror = (backendRef) => ({ type: "RequestMirror", requestMirror: { backendRef } });
const header = (value) => ({
  filters: [{ type: "RequestHeaderModifier", requestHeaderModifier: { set: [{ name: "X-A", value }] } }],
});

function route(rule = {}, spec = {}, kind = HTTP_ROUTE) {
  return {
    ...kind,
    metadata: NAME,
    spec: { parentRefs: [SHARED], hostnames: ["shop.dev.example"], rules: [rule], ...spec },
  };
}

function scene() {
  const harness = createHarness(routeCopy, {
    link: { expose: { gateways: ["edge/shared"], hostnames: ["*.dev.example"] } },
  });
  const change = async (side, object, kind = object) => {
    await harness.change(side, object).catch(() => {});
    const [verdict] = await harness.host.list(SYNC_VERDICT);
    return { copy: await harness.host.get(kind, NAME), verdict: verdict && `${verdict.reason}: ${verdict.message}` };
  };
  return { harness, change };
}

test.for([HTTP_ROUTE, GRPC_ROUTE])("the namespaces of a $kind's backends and mirrors are translated", async (kind) => {
  const ruleIn = (namespace) => ({
    filters: [mirror({ namespace, name: "audit" })],
    backendRefs: [
      { name: "web", port: 80 },
      { group: "", kind: "Service", namespace, name: "api", weight: 0, filters: [mirror({ namespace, name: "log" })] },
    ],
  });
  const parentRefs = [{ name: "home" }, { ...SHARED, sectionName: "https" }, { ...SHARED, group: "", kind: "Service" }];
  const { copy } = await scene().change("tenant", route(ruleIn("kube-system"), { parentRefs }, kind));
  expect(copy.spec.rules).toEqual([ruleIn(hostNamespace("dev", "kube-system"))]);
  expect(copy.spec.parentRefs).toEqual([{ group: GATEWAY_GROUP, kind: "Gateway", ...SHARED, sectionName: "https" }]);
});

test.for([
  [
    HTTP_ROUTE,
    {
      name: "all",
      matches: [
        { path: { type: "PathPrefix", value: "/api" }, method: "GET", queryParams: [{ name: "q", value: "a b" }] },
        {
          path: { type: "RegularExpression", value: "/v(1|2)/.*" },
          headers: [{ type: "Exact", name: "X-A", value: "1" }],
        },
      ],
      filters: [
        ...header("max-age=60; default-src 'self' %2F").filters,
        { type: "URLRewrite", urlRewrite: { path: { type: "ReplacePrefixMatch", replacePrefixMatch: "" } } },
        { type: "RequestRedirect", requestRedirect: { scheme: "https", hostname: "example.org", statusCode: 301 } },
        { type: "CORS", cors: { allowOrigins: ["https://*.example.org"], allowHeaders: ["*"], maxAge: 5 } },
      ],
      timeouts: { request: "1m30s" },
    },
  ],
  [GRPC_ROUTE, { matches: [{ method: { type: "Exact", service: "shop.v1.Cart", method: "Add" } }] }],
])("the standard fields of a rule pass as they are", async ([kind, rule]) => {
  expect((await scene().change("tenant", route(rule, {}, kind))).copy.spec.rules).toEqual([rule]);
});

const extension = { extensionRef: { kind: "Middleware", name: "owners" }, type: "ExtensionRef" };

test.for([
  ["no hostname", route({}, { hostnames: undefined }), /^HostnameRefused: it would match every host/],
  ["a foreign hostname", route({}, { hostnames: ["a.dev.example", "vip.example"] }), /^HostnameRefused/],
  ["an extension filter", route({ filters: [extension] }), /^FieldRefused: .*extension filter/],
  ["one on a backend", route({ backendRefs: [{ name: "web", filters: [extension] }] }), /extension filter/],
  ["external authorisation", route({ filters: [{ type: "ExternalAuth" }] }), /^FieldRefused: .*filters\[0\].type/],
  ["another kind of backend", route({ backendRefs: [{ kind: "TraefikService", name: "a" }] }), /^BackendRefused/],
  ["a mirror of another group", route({ filters: [mirror({ group: "x.io", name: "a" })] }), /^BackendRefused/],
  ["default Gateways", route({}, { useDefaultGateways: "All" }), /^FieldRefused: spec.useDefaultGateways/],
  ["a backtick", route({ matches: [{ headers: [{ name: "a", value: "`) || Host(`x" }] }] }), /^FieldRefused/],
  ["a bare alternative", route({ matches: [{ path: { type: "RegularExpression", value: "/|.*" } }] }), /^FieldRefused/],
  ["a proxy's variable", route(header("%ENVIRONMENT(KEY)%")), /^FieldRefused/],
  ["a second header", route(header("a\r\nHost: vip")), /^FieldRefused/],
  ["only another parent", route({}, { parentRefs: [{ name: "shared" }] }), /^$/],
])("a route that is edited to have %s loses its copy", async ([, edited, why]) => {
  const { change } = scene();
  expect((await change("tenant", route())).copy).toBeDefined();
  const { copy, verdict = "" } = await change("tenant", edited);
  expect(copy).toBeUndefined();
  expect(verdict).toMatch(why);
});

test.for(["shop", "other", LONG])(
  "a mirror that becomes a Service of the host's in %s ends the route",
  async (namespace) => {
    const { change } = scene();
    const source = route({ backendRefs: [{ name: "web", filters: [mirror({ namespace, name: "log" })] }] });
    expect((await change("tenant", source)).copy).toBeDefined();
    expect((await change("host", sampleService({ namespace, name: "log" }), HTTP_ROUTE)).copy).toBeUndefined();
  },
);

test("a grant is carried only as far as it lets routes use Services", async () => {
  const { change } = scene();
  const from = (kind, namespace = "web") => ({ group: GATEWAY_GROUP, kind, namespace });
  const api = { group: "", kind: "Service", name: "api" };
  const secrets = { group: "", kind: "Secret" };
  const grant = (spec) => ({ ...REFERENCE_GRANT, metadata: NAME, spec });
  const { copy } = await change(
    "tenant",
    grant({ from: [from("Gateway", "edge"), from("GRPCRoute")], to: [api, secrets] }),
  );
  expect(copy.spec).toEqual({ from: [from("GRPCRoute", hostNamespace("dev", "web"))], to: [api] });
  expect((await change("tenant", grant({ from: [from("GRPCRoute")], to: [secrets] }))).copy).toBeUndefined();
});

test("only the link's own entries of a status are written, in the tenant's terms, and they go with the parent", async () => {
  const { harness, change } = scene();
  const parents = async () => (await harness.tenant.get(HTTP_ROUTE, NAME)).status.parents;
  const ofWest = { parentRef: SHARED, controllerName: "podferry.dev/west", conditions: [{ observedGeneration: 5 }] };
  const source = { ...route(), metadata: { ...NAME, generation: 7 }, status: { parents: [ofWest] } };
  const { copy } = await change("tenant", source);
  const message = `no Service ${hostNamespace("dev", "shop")}/web`;
  const entry = {
    parentRef: copy.spec.parentRefs[0],
    controllerName: "x.io/edge",
    conditions: [{ message, observedGeneration: 1 }],
  };
  await change("host", { ...copy, status: { parents: [{ ...entry, parentRef: { name: "other" } }, entry] } });
  const conditions = [{ message: "no Service shop/web", observedGeneration: 7 }];
  expect(await parents()).toEqual([ofWest, { parentRef: SHARED, controllerName: "podferry.dev/east", conditions }]);

  await change("tenant", { ...(await harness.tenant.get(HTTP_ROUTE, NAME)), spec: {} });
  await harness.delete("host", copy);
  expect(await parents()).toEqual([ofWest]);
});
