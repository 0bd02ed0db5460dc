import { expect, test, vi } from "vitest";
import type { CloudEvent, Pod } from "../../shared/model/mod.ts";
import type { LinkContext, ReadOptions } from "../../shared/sdk/mod.ts";
import { sampleHostPod, samplePod } from "../../test/support/samples.ts";
import podForward from "./mod.ts";

const side = (onBus: Pod, live: Pod) => ({
  get: async (_kind: unknown, _name: unknown, options?: ReadOptions) => ({
    state: "present",
    object: options?.from === "live" ? live : onBus,
  }),
});

test.each([
  ["has finished too, keeps its logs", "Succeeded", 0],
  ["runs on, is deleted", "Running", 1],
])("a finished pod's host pod that the bus shows running, and that %s", async (_case, phase, deletes) => {
  const finished = samplePod({ status: { phase: "Succeeded" } });
  const host = side(sampleHostPod({ status: { phase: "Running" } }), sampleHostPod({ status: { phase } }));
  const target = { delete: vi.fn() };
  const context = { key: "apps/app", link: { tenant: "dev" }, tenant: side(finished, finished), host, target };
  await podForward.handle({} as CloudEvent, context as unknown as LinkContext);
  expect(target.delete).toHaveBeenCalledTimes(deletes);
});
