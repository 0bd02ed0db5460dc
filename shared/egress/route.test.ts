import { expect, test } from "vitest";
import { sampleLink } from "../../test/support/samples.ts";
import { LABEL } from "../protocol/mod.ts";
import { Addresses } from "./addresses.ts";
import { routeTo } from "./route.ts";
import { parseTarget } from "./target.ts";

const LINKS = ["east", "west"].map((host) => ({ ...sampleLink(), host }));
const READY = [{ type: "Ready", status: "True" }];

function node(name, host, address) {
  const labels = host ? { [LABEL.host]: host } : {};
  return { kind: "nodes", metadata: { name, labels }, status: { addresses: address && [{ address }] } };
}

function pod(name, podIP, { metadata, spec, status } = {}) {
  const containers = [{ ports: [{ name: "tls", containerPort: 9443 }] }];
  return {
    kind: "pods",
    metadata: { namespace: "shop", name, uid: name, labels: { app: "hook" }, ...metadata },
    spec: { nodeName: "e1", containers, ...spec },
    status: { phase: "Running", conditions: READY, podIP, ...status },
  };
}

function service(port = {}, spec = {}) {
  const ports = [{ name: "https", port: 443, targetPort: "tls", ...port }];
  return {
    kind: "services",
    metadata: { namespace: "shop", name: "hook" },
    spec: { clusterIPs: ["10.96.0.9", "fd00::9"], selector: { app: "hook" }, ports, ...spec },
  };
}

function slice(...endpoints) {
  const metadata = { namespace: "shop", name: "by-hand", labels: { "kubernetes.io/service-name": "hook" } };
  const ports = [
    { name: "other", port: 1 },
    { name: "https", port: 8443 },
  ];
  return { kind: "slices", metadata, endpoints, ports };
}

function addressesOf(objects) {
  const addresses = new Addresses();
  const nodes = [node("e1", "east"), node("w1", "west"), node("n1", "north"), node("home")];
  for (const object of [...nodes, ...objects]) addresses[object.kind].changed(object);
  return addresses;
}

function described(target, addresses) {
  const { backends, direct } = routeTo(parseTarget(target), addresses, LINKS);
  return [...backends.map(({ link, pod, port }) => `${link.host}/${pod.name}:${port}`), ...(direct ? ["direct"] : [])];
}

const A = pod("a", "10.1.0.1");
const onNode = (nodeName) => ({ spec: { nodeName } });

test.each([
  ["a forwarded pod's", [A], ["east/a:80"]],
  ["nobody's", [], ["direct"]],
  ["that of a pod that is not Ready", [pod("a", "10.1.0.1", { status: { conditions: [] } })], ["direct"]],
  ["that of a pod at home", [pod("a", "10.1.0.1", onNode("home"))], ["direct"]],
  ["that of a pod on a mirror of no link", [pod("a", "10.1.0.1", onNode("n1"))], ["direct"]],
  ["also a node's", [A, node("real", undefined, "10.1.0.1")], ["direct"]],
  ["also that of a pod on another host", [A, pod("b", "10.1.0.1", onNode("w1"))], ["direct"]],
  ["also that of a pod that is not Ready", [A, pod("b", "10.1.0.1", { status: { conditions: [] } })], ["direct"]],
  ["also shown by a finished pod", [A, pod("b", "10.1.0.1", { status: { phase: "Succeeded" } })], ["east/a:80"]],
  ["that of a host's node", [pod("a", "10.1.0.1", { spec: { hostNetwork: true } })], ["direct"]],
  ["a node's by the host's patch", [pod("a", "10.1.0.1", { status: { hostIP: "10.1.0.1" } })], ["direct"]],
])("an address that is %s", (_, objects, expected) => {
  expect(described("10.1.0.1:80", addressesOf(objects))).toEqual(expected);
});

const sidecar = { restartPolicy: "Always", ports: [{ name: "tls", containerPort: 7443 }] };
const BY_HAND = service({}, { selector: undefined });

test.each([
  ["a named port", [service(), A], ["east/a:9443"]],
  ["a port's number", [service({ targetPort: 8080 }), A], ["east/a:8080"]],
  ["a name that the pod lacks", [service({ targetPort: "web" }), A], ["direct"]],
  ["another port", [service({ port: 444 }), A], ["direct"]],
  ["a UDP port", [service({ protocol: "UDP" }), A], ["direct"]],
  [
    "a sidecar's port",
    [service(), A, pod("b", "10.1.0.2", { spec: { containers: [], initContainers: [sidecar] } })],
    ["east/a:9443", "east/b:7443"],
  ],
  ["two hosts with one range", [service(), A, pod("b", "10.1.0.1", onNode("w1"))], ["east/a:9443", "west/b:9443"]],
  ["a pod at home too", [service(), A, pod("b", "10.2.0.1", onNode("home"))], ["east/a:9443", "direct"]],
  ["a terminating pod", [service(), pod("a", "10.1.0.1", { metadata: { deletionTimestamp: "now" } })], ["direct"]],
  ["a pod with other labels", [service(), pod("a", "10.1.0.1", { metadata: { labels: {} } })], ["direct"]],
  ["a pod of another namespace", [service(), pod("a", "10.1.0.1", { metadata: { namespace: "x" } })], ["direct"]],
  ["an address that a pod claims", [service(), pod("a", "10.96.0.9")], ["direct"]],
  ["an address that a mirror advertises", [service(), A, node("e1", "east", "10.96.0.9")], ["direct"]],
  ["no selector", [BY_HAND, A], ["direct"]],
  ["an endpoint by hand", [BY_HAND, A, slice({ addresses: ["10.1.0.1"] })], ["east/a:8443"]],
  ["one that is not ready", [BY_HAND, A, slice({ addresses: ["10.1.0.1"], conditions: { ready: false } })], ["direct"]],
  ["one that two pods have", [BY_HAND, A, pod("b", "10.1.0.1"), slice({ addresses: ["10.1.0.1"] })], ["direct"]],
])("a Service with %s", (_, objects, expected) => {
  expect(described("10.96.0.9:443", addressesOf(objects))).toEqual(expected);
});

test("both families lead to the pod, however an address is spelled", () => {
  const addresses = addressesOf([service(), pod("a", "10.1.0.1", { status: { podIPs: [{ ip: "FD01:0::1" }] } })]);
  expect(described("[fd00:0::9]:443", addresses)).toEqual(["east/a:9443"]);
  expect(described("[fd01::1]:80", addresses)).toEqual(["east/a:80"]);
});

test("a name is dialled directly, though a namespace has it", () => {
  expect(described("shop:80", addressesOf([A]))).toEqual(["direct"]);
});

test("an address is free again after a change, a deletion, or a list that lacks its pod", () => {
  const twin = pod("b", "10.1.0.1");
  const losses = [
    (pods) => pods.changed(pod("b", "10.1.0.2")),
    (pods) => pods.deleted(twin),
    (pods) => [pods.listing(), pods.changed(A), pods.listed()],
  ];
  for (const lose of losses) {
    const addresses = addressesOf([A, twin]);
    lose(addresses.pods);
    expect(described("10.1.0.1:80", addresses)).toEqual(["east/a:80"]);
  }
});
