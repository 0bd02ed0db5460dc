import { expect, test } from "vitest";
import { configFromFlags } from "../../../shared/config/mod.ts";
import { ENDPOINT_SLICE, GRPC_ROUTE, INGRESS } from "../../../shared/k8s/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import type { Heartbeat } from "../../../shared/protocol/operations.ts";
import { syncProblemsOf } from "./sync-problems.ts";

const link = configFromFlags({ tenant: "dev", host: "east" }).links[0] as LinkConfig;
const widgets = beat([{ name: "widgets", kind: { apiVersion: "example.test/v1", kind: "Widget" } }]);

function beat(syncs: Heartbeat["syncs"]): Heartbeat {
  return { answering: true, reachable: true, clusterId: "id", peerIds: [], epoch: "1", leader: "one/1", syncs };
}

test("a site that announces no list of syncs is to be upgraded", () => {
  expect(syncProblemsOf(link, { tenant: beat(undefined), host: widgets })).toMatchObject([
    { link: "dev:east", sync: "widgets", cluster: "dev", fix: "upgrade podferry for dev" },
  ]);
});

test("a site that is silent is not said to lack a sync", () => {
  expect(syncProblemsOf(link, { tenant: widgets })).toEqual([]);
});

test("storage that only one site turns on is to be mended at the other", () => {
  expect(syncProblemsOf(link, { tenant: { ...beat([]), storage: {} }, host: beat([]) })).toMatchObject([
    { sync: "storage", cluster: "east" },
  ]);
  expect(syncProblemsOf(link, { tenant: { ...beat([]), storage: {} }, host: { ...beat([]), storage: {} } })).toEqual(
    [],
  );
});

const INGRESSES = [{ name: "ingress-copy", kind: INGRESS, parts: [] }];
const ENDPOINTS = [{ name: "endpoint-copy", kind: ENDPOINT_SLICE, parts: [] }];

test.each<[Partial<Heartbeat>, Partial<Heartbeat>, string[]]>([
  [{}, { expose: { loadBalancers: 1 } }, ["expose at dev"]],
  [{ expose: {} }, {}, ["expose at east"]],
  [{ expose: {} }, { expose: { gateways: ["edge/shared"] } }, ["expose.gateways at dev"]],
  [{ expose: {}, syncs: INGRESSES }, { expose: { ingressClass: "traefik" }, syncs: INGRESSES }, []],
  [
    { expose: {}, syncs: [{ name: "route-copy-grpc", kind: GRPC_ROUTE, parts: [], problem: "no such kind" }] },
    { expose: {} },
    [],
  ],
  [{ syncs: ENDPOINTS }, { syncs: ENDPOINTS }, []],
])("a tenant's %j and a host's %j lack %j", (tenant, host, lacks) => {
  const problems = syncProblemsOf(link, { tenant: { ...beat([]), ...tenant }, host: { ...beat([]), ...host } });
  expect(problems.map(({ sync, cluster }) => `${sync} at ${cluster}`)).toEqual(lacks);
});
