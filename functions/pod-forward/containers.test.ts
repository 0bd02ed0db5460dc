import type { Container } from "podferry/k8s";
import { expect, test } from "vitest";
import { samplePod } from "../../test/support/samples.ts";
import { hostContainer } from "./containers.ts";

test("only an envFrom that a container must wait for, and the pod need not, reads the second copy", () => {
  const shared = { secretRef: { name: "shared" } };
  const optional = { secretRef: { name: "late", optional: true } };
  const app = {
    name: "app",
    envFrom: [shared, optional, { secretRef: { name: "late" } }, { configMapRef: { name: "c" } }],
  };
  const namesWith = (initContainers?: Container[]) => {
    const { envFrom = [] } = hostContainer(
      app,
      samplePod({ spec: { initContainers, containers: [app] } }),
      "https://dev.example",
    );
    return envFrom.map(({ secretRef, configMapRef }) => (secretRef ?? configMapRef)?.name);
  };
  expect(namesWith()).toEqual(["shared", "late", "late", "c"]);
  expect(namesWith([{ name: "init", envFrom: [shared] }])).toEqual([
    "shared",
    "late",
    "podferry-env.late",
    "podferry-env.c",
  ]);
});
