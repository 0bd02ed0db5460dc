import { EVENT, POD } from "podferry";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import { sampleHostPod, samplePod } from "../../test/support/samples.ts";
import eventReflect from "./mod.ts";

const options = { tenant: [samplePod()], host: [sampleHostPod()] };
const event = (fields) => ({
  ...EVENT,
  metadata: { namespace: "shop", name: "web.1" },
  involvedObject: { ...POD, name: "web", uid: "host-uid" },
  reason: "BackOff",
  ...fields,
});

test("a host pod's Event is the tenant pod's, and its count never falls", async () => {
  const harness = createHarness(eventReflect, options);
  for (const count of [1, 3, 2]) await harness.change("host", event({ count }));
  expect(await harness.tenant.list(EVENT)).toMatchObject([{ count: 3, involvedObject: { uid: "tenant-uid" } }]);
});

test.each([
  ["the host's scheduler", { reason: "Scheduled" }],
  ["an earlier pod of the name", { involvedObject: { ...POD, name: "web", uid: "earlier" } }],
])("the Event of %s is not reflected", async (_whose, fields) => {
  expect((await createHarness(eventReflect, options).change("host", event(fields))).writes).toEqual([]);
});
