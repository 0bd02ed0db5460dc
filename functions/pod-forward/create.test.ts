import { LABEL, NODE, type SyncFunction } from "podferry";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import { SERVICE_SET } from "../../shared/protocol/mod.ts";
import { NOW, samplePod } from "../../test/support/samples.ts";
import podForward from "./mod.ts";

test("a pod that needs a dry run is made, however slow the host's admission is", async () => {
  let now = NOW.getTime();
  const slow: SyncFunction = {
    ...podForward,
    handle(event, context) {
      const { target } = context;
      const dryRun = target.dryRun;
      target.dryRun = (object) => {
        now += 8000;
        return dryRun(object);
      };
      return podForward.handle(event, Object.create(context, { now: { get: () => new Date(now) } }));
    },
  };
  const harness = createHarness(slow, {
    tenant: [
      { ...NODE, metadata: { name: "n1", labels: { [LABEL.host]: "east" } } },
      { ...SERVICE_SET, metadata: { name: "shop" } },
    ],
    host: [{ ...NODE, metadata: { name: "n1" } }],
  });
  const { writes } = await harness.change("tenant", samplePod({ spec: { hostUsers: false } }));
  expect(now).toBe(NOW.getTime() + 8000);
  expect(writes).toMatchObject([{ verb: "create", object: { kind: "Pod", spec: { hostUsers: false } } }]);
});
