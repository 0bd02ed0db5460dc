import { expect, test } from "vitest";
import { apiServerProblem } from "./api-server-reach.ts";

test.each([
  ["https://127.0.0.1:6443", "on loopback"],
  ["https://10.96.0.1:443", "inside that cluster"],
  ["https://rancher.test/k8s/clusters/c-1", "under a path"],
])("pods cannot reach %s", (url, obstacle) => {
  const problem = apiServerProblem("dev", url, { KUBERNETES_SERVICE_HOST: "10.96.0.1" });
  expect(problem).toContain(`${url}, ${obstacle}`);
  expect(problem).toMatch(/: if they need to, set clusters\.dev\.apiServer in podferry\.yaml$/);
});

test.each(["https://dev.test:6443", "https://dev.test/"])("nothing speaks against %s", (url) => {
  expect(apiServerProblem("dev", url, {})).toBeUndefined();
});
