import { LABEL, type Link, SERVICE, type Service } from "podferry";
import { expect, test } from "vitest";
import { sampleLink } from "../../test/support/samples.ts";
import { balancerPatch } from "./balancer.ts";
import { nextPlaces } from "./places.ts";

test.each([
  ["the oldest that ask", 2, [], [], ["c", "b", "a"], ["b", "c"], []],
  ["one that is carried before an older one", 1, ["b"], [], ["a", "b"], ["b"], []],
  ["one that has been promised a place", 1, [], ["b"], ["a", "b"], ["b"], []],
  ["the next, once the promised one no longer asks", 1, [], ["b"], ["a"], ["a"], []],
  ["one that is still ending", 1, ["b"], ["b"], ["a"], ["b"], []],
  ["the oldest that are carried, under a lower limit", 1, ["b", "a"], ["a", "b"], ["a", "b"], ["b"], ["a"]],
  ["none", 0, [], [], ["a"], [], []],
])("the places go to %s", (_what, limit, carried, promised, asking, admitted, excess) => {
  expect(nextPlaces(limit, { carried, promised, asking })).toEqual({ admitted, excess });
});

const link: Link = { ...sampleLink(), expose: { annotations: ["*"], nodePorts: { first: 30010, last: 30019 } } };
const service = (spec: Service["spec"], annotations = {}, labels = {}): Service => ({
  ...SERVICE,
  metadata: { name: "web", annotations, labels },
  spec,
});
const record = (...annotations: string[]) => ({ "podferry.dev/written": JSON.stringify({ annotations }) });

test("a copy gets only the allowed fields of a load balancer", () => {
  const ports = [
    { name: "a", port: 80, nodePort: 30011 },
    { name: "b", port: 81, nodePort: 32000 },
  ];
  const chosen = { loadBalancerClass: "podferry.dev/east", loadBalancerIP: "192.0.2.1", healthCheckNodePort: 32001 };
  const annotations = {
    timeout: "60",
    "podferry.dev/written": "{}",
    "kubectl.kubernetes.io/last-applied-configuration": "{}",
  };
  const source = service({ type: "LoadBalancer", externalTrafficPolicy: "Local", ports, ...chosen }, annotations);
  const copy = service({ type: "ClusterIP", ports: ports.map(({ nodePort, ...port }) => port) });
  expect(balancerPatch(copy, source, link)).toEqual({
    metadata: { labels: { [LABEL.balancer]: "true" }, annotations: { timeout: "60", ...record("timeout") } },
    spec: { type: "LoadBalancer", externalTrafficPolicy: "Local", ports: [ports[0], { name: "b", port: 81 }] },
  });
});

test("an annotation goes with the original's, and one of the host's stays", () => {
  const spec = { type: "LoadBalancer" };
  const copy = service(spec, { timeout: "60", pool: "a", ...record("timeout") }, { [LABEL.balancer]: "true" });
  expect(balancerPatch(copy, service(spec, { timeout: "60" }), link)).toBeUndefined();
  expect(balancerPatch(copy, service(spec), link)).toEqual({
    metadata: { annotations: { timeout: null, ...record() } },
  });
});

test("source ranges in an annotation hold, though the annotation may not pass", () => {
  const source = service(
    { type: "LoadBalancer" },
    { "service.beta.kubernetes.io/load-balancer-source-ranges": "192.0.2.0/24, 10.0.0.0/8" },
  );
  expect(balancerPatch(service({}), source, sampleLink())).toMatchObject({
    spec: { loadBalancerSourceRanges: ["192.0.2.0/24", "10.0.0.0/8"] },
  });
});
