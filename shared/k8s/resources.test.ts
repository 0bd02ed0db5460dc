import fc from "fast-check";
import { expect, test } from "vitest";
import type { Container, Pod, PodSpec, PodStatus, Resources } from "./objects.ts";
import { parseQuantity } from "./quantity.ts";
import { addResources, podRequests, subtractResources } from "./resources.ts";

const app = (cpu: string, name = "app"): Container => ({ name, resources: { requests: { cpu } } });
const sidecar = (cpu: string): Container => ({ ...app(cpu, "sidecar"), restartPolicy: "Always" });
const pod = (spec: PodSpec, status?: PodStatus): Pod => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "p" },
  spec,
  status,
});
const holding = (cpu: string, allocated = cpu, name = "app") => [
  {
    name,
    image: "",
    imageID: "",
    ready: true,
    restartCount: 0,
    resources: { requests: { cpu } },
    allocatedResources: { cpu: allocated },
  },
];
const infeasible = [{ type: "PodResizePending", status: "True", reason: "Infeasible" }];

test.each<[string, Pod, Resources]>([
  ["no requests", pod({ containers: [{ name: "app" }] }), {}],
  ["containers add up", pod({ containers: [app("500m"), app("1500m")] }), { cpu: "2" }],
  ["the largest init container", pod({ initContainers: [app("3"), app("2")], containers: [app("1")] }), { cpu: "3" }],
  ["a sidecar runs on", pod({ initContainers: [sidecar("1")], containers: [app("1")] }), { cpu: "2" }],
  ["init after a sidecar", pod({ initContainers: [sidecar("1"), app("3")], containers: [app("1")] }), { cpu: "4" }],
  ["init before a sidecar", pod({ initContainers: [app("3"), sidecar("1")], containers: [app("1")] }), { cpu: "3" }],
  [
    "pod-level requests, then overhead",
    pod({ containers: [app("1")], resources: { requests: { cpu: "4", "a.io/gpu": "1" } }, overhead: { cpu: "250m" } }),
    { cpu: "4250m" },
  ],
  ["growing", pod({ containers: [app("3")] }, { containerStatuses: holding("1") }), { cpu: "3" }],
  ["shrinking", pod({ containers: [app("1")] }, { containerStatuses: holding("2", "3") }), { cpu: "3" }],
  [
    "a shrinking sidecar",
    pod(
      { initContainers: [sidecar("1")], containers: [app("1")] },
      { initContainerStatuses: holding("2", "2", "sidecar") },
    ),
    { cpu: "3" },
  ],
  [
    "a resize that can never fit",
    pod({ containers: [app("99")] }, { containerStatuses: holding("1"), conditions: infeasible }),
    { cpu: "1" },
  ],
])("requests: %s", (_, given, requests) => {
  expect(podRequests(given)).toEqual({ ...requests, pods: "1" });
});

test("subtracting keeps the keys, formats and untouched texts of what it subtracts from", () => {
  const node = { cpu: "8", memory: "32Gi", pods: "2", storage: "1024Mi", "hugepages-2Mi": "2048Ki" };
  const taken = { cpu: "5000m", memory: "1Mi", pods: "3", storage: "0", "a.io/gpu": "1", constructor: "1" };
  expect(subtractResources(node, taken)).toEqual({ ...node, cpu: "3", memory: "32767Mi", pods: "0" });
});

test("subtracting undoes adding", () => {
  const quantity = fc.tuple(fc.nat(), fc.constantFrom("", "m", "Ki", "M")).map((parts) => parts.join(""));
  const resources = fc.dictionary(fc.constantFrom("cpu", "memory", "pods"), quantity);
  const property = fc.property(resources, resources, (one, other) => {
    const sum = addResources(one, other);
    expect(Object.keys(sum).sort()).toEqual(Object.keys({ ...one, ...other }).sort());
    for (const [name, left] of Object.entries(subtractResources(sum, other))) {
      expect(parseQuantity(left)).toBe(parseQuantity(one[name] ?? "0"));
    }
  });
  fc.assert(property, { seed: 1 });
});
