import { ApiError, type KubeObject, type LinkContext, NODE, SERVICE, type Service, type SyncFunction } from "podferry";
import { type CopyReceipt, SERVICE_SET } from "podferry/policy";
import { createHarness, type Effects } from "podferry/testing";
import { expect, test } from "vitest";
import type { ServiceSet } from "../../shared/protocol/mod.ts";
import serviceCopy from "./mod.ts";

const service = (name: string, port = 80): Service => ({
  ...SERVICE,
  metadata: { namespace: "shop", name },
  spec: { type: "ClusterIP", ports: [{ port }] },
});
const set = (fields: Partial<ServiceSet>): ServiceSet => ({ ...SERVICE_SET, metadata: { name: "shop" }, ...fields });
const busy = (version: string): ServiceSet => set({ version, nodes: ["n1"] });
const host = [{ ...NODE, metadata: { name: "n1" } }];
const written = ({ writes }: Effects): string[] => writes.map(({ verb, object }) => `${verb} ${object.metadata.name}`);

test("a change to one Service of 300 is one write", async () => {
  const tenant = Array.from({ length: 300 }, (_, index) => service(`web-${index}`));
  const harness = createHarness(serviceCopy, { tenant, host });
  expect((await harness.change("tenant", busy("1"))).writes).toHaveLength(300);
  await harness.change("tenant", service("web-7", 81));
  expect(written(await harness.change("tenant", busy("2")))).toEqual(["patch web-7"]);
});

test.each([
  ["has no pod", set({ idle: { version: "2" } })],
  ["has pods only on a forged mirror", set({ version: "2", nodes: ["vault"] })],
])("in a namespace that %s, copies follow their originals and none is made", async (_what, unused) => {
  const harness = createHarness(serviceCopy, { tenant: [service("kept"), service("ended")], host });
  expect(await harness.change("tenant", unused)).toMatchObject({ writes: [], emitted: [] });
  await harness.change("tenant", busy("1"));
  expect(written(await harness.change("tenant", set({ idle: { version: "1" } })))).toEqual([]);

  for (const each of [service("kept", 81), service("new")]) await harness.change("tenant", each);
  await harness.delete("tenant", service("ended"));
  expect(written(await harness.change("tenant", unused)).sort()).toEqual(["delete ended", "patch kept"]);
  expect(written(await harness.delete("tenant", unused))).toEqual(["delete kept"]);
});

const refused = new ApiError(403, "Forbidden", "exceeded quota");
const hookIsDown = new ApiError(500, "InternalError", 'failed calling webhook "policy"');

test.each<[string, Error[], Partial<CopyReceipt>[]]>([
  ["a quota", [refused], [{ version: "1" }]],
  [
    "a full address range",
    [new ApiError(500, "InternalError", "failed to allocate: range is full")],
    [{ version: "1" }],
  ],
  ["a webhook that is down", [hookIsDown], [{ version: "", failure: hookIsDown.message }]],
  ["a quota, then a webhook that is down", [refused, hookIsDown], [{ version: "", failure: hookIsDown.message }]],
  ["a timeout", [new Error("cannot reach cluster")], []],
])("only the host's verdict releases pods: %s", async (_what, errors, receipts) => {
  const emitted: KubeObject[] = [];
  const left = [...errors];
  const failing: SyncFunction<LinkContext["link"]> = {
    ...serviceCopy,
    handle: (event, context) =>
      serviceCopy.handle(event, {
        ...context,
        emit: async (object) => void emitted.push(object),
        target: { ...context.target, create: () => Promise.reject(left.shift()) },
      }),
  };
  const harness = createHarness(failing, { tenant: errors.map((_, index) => service(`web-${index}`)), host });
  await expect(harness.change("tenant", busy("1"))).rejects.toThrow();
  expect(emitted).toMatchObject(receipts);
});

test("a copy that a finalizer holds on the host is named, and holds up no pod", async () => {
  const { metadata, ...fields } = service("web");
  const marks = {
    labels: { "podferry.dev/copy": "true" },
    finalizers: ["example.test/hold"],
    deletionTimestamp: "then",
  };
  const held = { ...fields, metadata: { ...metadata, ...marks } };
  const harness = createHarness(serviceCopy, { tenant: [service("web")], host: [...host, held] });
  await expect(harness.change("tenant", busy("1"))).rejects.toMatchObject({
    reason: "HostRefused",
    message: "a finalizer on east holds the earlier Service web",
  });
});
