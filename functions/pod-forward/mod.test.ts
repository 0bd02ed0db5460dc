import { type CloudEvent, LABEL, type LinkContext, type Pod, type ReadOptions } from "podferry";
import { expect, test, vi } from "vitest";
import { sampleHostPod, samplePod } from "../../test/support/samples.ts";
import podForward from "./mod.ts";

const side = (onBus: Pod, live: Pod) => ({
  get: async (_kind: unknown, _name: unknown, options?: ReadOptions) => ({
    state: "present",
    object: options?.from === "live" ? live : onBus,
  }),
});

/** The UIDs that are deleted for a finished pod, whose host pod the bus shows running. */
async function deletedWhere(onHost: Pod): Promise<unknown[]> {
  const finished = samplePod({ status: { phase: "Succeeded" } });
  const host = side(sampleHostPod({ metadata: { uid: "own" }, status: { phase: "Running" } }), onHost);
  const target = { delete: vi.fn() };
  const context = { key: "apps/app", link: { tenant: "dev" }, tenant: side(finished, finished), host, target };
  await podForward.handle({} as CloudEvent, context as unknown as LinkContext);
  return target.delete.mock.calls.map(([{ metadata }]) => metadata.uid);
}

test("a finished pod's host pod is deleted if it runs on, and keeps its logs if it has finished too", async () => {
  const inPhase = (phase: string) => sampleHostPod({ metadata: { uid: "own" }, status: { phase } });
  expect(await deletedWhere(inPhase("Running"))).toEqual(["own"]);
  expect(await deletedWhere(inPhase("Succeeded"))).toEqual([]);
});

test("the host pod of a successor that came between the two live reads is left alone", async () => {
  const successor = sampleHostPod({ metadata: { uid: "next", labels: { [LABEL.tenantUid]: "successor" } } });
  expect(await deletedWhere(successor)).not.toContain("next");
});
