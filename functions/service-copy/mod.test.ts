import {
  ApiError,
  type KubeObject,
  type LinkContext,
  NAMESPACE,
  NODE,
  type Reader,
  SERVICE,
  type Service,
  type SyncFunction,
} from "podferry";
import type { CopyReceipt } from "podferry/policy";
import { createHarness, type Effects } from "podferry/testing";
import { expect, test } from "vitest";
import { samplePod } from "../../test/support/samples.ts";
import serviceCopy from "./mod.ts";

const service = (name: string, port = 80): Service => ({
  ...SERVICE,
  metadata: { namespace: "shop", name },
  spec: { type: "ClusterIP", ports: [{ port }] },
});
const host = [{ ...NODE, metadata: { name: "n1" } }];
const pod = samplePod();
const written = ({ writes }: Effects): string[] => writes.map(({ verb, object }) => `${verb} ${object.metadata.name}`);

test.each([
  ["has a pod", true],
  ["has had one", false],
])("in a namespace that %s, a change to one Service of 300 is two reads and one write", async (_what, hasPod) => {
  const reads: string[] = [];
  const counted = (side: Reader): Reader => ({
    remembersSince: async () => new Date(0),
    get(kind, name, options) {
      if (options?.from === "live") reads.push(name.name);
      return side.get(kind, name, options);
    },
    list(kind, options) {
      if (options?.from === "live") reads.push("all");
      return side.list(kind, options);
    },
  });
  const counting: SyncFunction<LinkContext["link"]> = {
    ...serviceCopy,
    handle: (event, context) =>
      serviceCopy.handle(event, { ...context, host: counted(context.host), tenant: counted(context.tenant) }),
  };
  const tenant = Array.from({ length: 300 }, (_, index) => service(`web-${index}`));
  const harness = createHarness(counting, { tenant, host });
  expect((await harness.change("tenant", pod)).writes).toHaveLength(300);
  if (!hasPod) await harness.delete("tenant", pod);
  reads.length = 0;
  expect(written(await harness.change("tenant", service("web-7", 81)))).toEqual(["patch web-7"]);
  expect(reads).toEqual(["web-7", "web-7"]);
});

test("with dns, a namespace that has no pod gets its copies", async () => {
  const harness = createHarness(serviceCopy, { link: { dns: { image: "coredns", replicas: 1 } } });
  expect(written(await harness.change("tenant", service("web")))).toEqual(["create web"]);
});

test.each([
  ["has no pod", []],
  ["has pods only on a forged mirror", [samplePod({ metadata: { name: "forged" }, spec: { nodeName: "vault" } })]],
])("in a namespace that %s, copies follow their originals and none is made", async (_what, others) => {
  const harness = createHarness(serviceCopy, { tenant: [service("ended"), ...others], host });
  expect(await harness.change("tenant", service("kept"))).toMatchObject({ writes: [], emitted: [] });
  for (const other of others) await harness.delete("tenant", other);
  await harness.change("tenant", pod);
  expect(written(await harness.delete("tenant", pod))).toEqual([]);
  for (const other of others) await harness.change("tenant", other);

  expect(written(await harness.change("tenant", service("kept", 81)))).toEqual(["patch kept"]);
  expect(written(await harness.change("tenant", service("new")))).toEqual([]);
  expect(written(await harness.delete("tenant", service("ended")))).toEqual(["delete ended"]);
  for (const other of others) await harness.delete("tenant", other);
  expect(written(await harness.delete("tenant", { ...NAMESPACE, metadata: { name: "shop" } }))).toEqual([
    "delete kept",
  ]);
});

test("the Service of the tenant's API server has no copy", async () => {
  const inDefault = (name: string): Service => ({ ...service(name), metadata: { namespace: "default", name } });
  const harness = createHarness(serviceCopy, { tenant: [inDefault("kubernetes"), inDefault("web")], host });
  expect(written(await harness.change("tenant", samplePod({ metadata: { namespace: "default" } })))).toEqual([
    "create web",
  ]);
});

const refused = new ApiError(403, "Forbidden", "exceeded quota");
const released = { version: expect.stringMatching(/./) };
const hookIsDown = new ApiError(500, "InternalError", 'failed calling webhook "policy"');

test.each<[string, Error[], Partial<CopyReceipt>[]]>([
  ["a quota", [refused], [released]],
  ["a full address range", [new ApiError(500, "InternalError", "failed to allocate: range is full")], [released]],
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
  await expect(harness.change("tenant", pod)).rejects.toThrow();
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
  await expect(harness.change("tenant", pod)).rejects.toMatchObject({
    reason: "HostRefused",
    message: "a finalizer on east holds the earlier Service web",
  });
});
