import { SERVICE, type Service } from "podferry";
import { expect, test } from "vitest";
import { canBecome, portableSpec } from "./spec.ts";

const service = (spec: Service["spec"]): Service => ({ ...SERVICE, metadata: { name: "web" }, spec });

test("a load balancer becomes a ClusterIP that nothing outside the host reaches", () => {
  const source = service({
    type: "LoadBalancer",
    selector: { app: "web" },
    clusterIP: "10.0.0.9",
    clusterIPs: ["10.0.0.9"],
    externalIPs: ["192.0.2.1"],
    externalTrafficPolicy: "Local",
    healthCheckNodePort: 30001,
    ports: [{ port: 80, nodePort: 30000 }],
  });
  expect(portableSpec(source)).toEqual({ type: "ClusterIP", selector: { app: "web" }, ports: [{ port: 80 }] });
});

test("a headless Service stays so, and cannot be made of one with an address", () => {
  const headless = portableSpec(service({ type: "ClusterIP", clusterIP: "None" }));
  const addressed = service({ type: "ClusterIP", clusterIP: "10.0.0.9" });
  expect(headless.clusterIP).toBe("None");
  expect(canBecome(addressed, headless)).toBe(false);
  expect(canBecome(addressed, portableSpec(service({ type: "NodePort", clusterIP: "10.1.1.1" })))).toBe(true);
});
