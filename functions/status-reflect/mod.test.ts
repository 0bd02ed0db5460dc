import { POD } from "podferry";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import { parseSelector } from "../../shared/k8s/mod.ts";
import { NOW, sampleHostPod, sampleLink, samplePod, terminating } from "../../test/support/samples.ts";
import statusReflect from "./mod.ts";

const running = { phase: "Running", startTime: NOW.toISOString() };
const verbs = ({ writes }) => writes.map(({ verb }) => verb);

test("a host pod's status is written once, and only after a kubelet has reported", async () => {
  const harness = createHarness(statusReflect, { tenant: [samplePod()] });
  expect((await harness.change("host", sampleHostPod())).calls).toEqual([]);
  expect(verbs(await harness.change("host", sampleHostPod({ status: running })))).toEqual(["patch"]);
  expect(verbs(await harness.change("host", sampleHostPod({ status: running })))).toEqual([]);
  expect((await harness.tenant.get(POD, samplePod().metadata)).status.phase).toBe("Running");
});

test("a deletion ends only when the host pod has gone", async () => {
  const hostPod = sampleHostPod({ status: running });
  const harness = createHarness(statusReflect, { host: [hostPod], now: () => NOW });
  expect(verbs(await harness.change("tenant", terminating(samplePod({ status: running }))))).not.toContain("delete");
  expect(verbs(await harness.delete("host", hostPod))).toEqual(["patch", "delete"]);
  expect(await harness.tenant.list(POD)).toEqual([]);
});

test("a pod that stays at home is told why", async () => {
  const harness = createHarness(statusReflect, { link: sampleLink({ pods: { namespaces: parseSelector("lent") } }) });
  await harness.change("tenant", samplePod());
  expect((await harness.tenant.get(POD, samplePod().metadata)).status.reason).toBe("NotForwarded");
});
