import { expect, test } from "vitest";
import { namespaceOf } from "../../test/support/pipeline.ts";
import { sampleLink, samplePod } from "../../test/support/samples.ts";
import { parseSelector } from "../k8s/mod.ts";
import {
  CONFIG_MAP,
  defineFunction,
  isDeletion,
  type KubeObject,
  LABEL,
  POD,
  parseKey,
  SECRET,
  type Secret,
} from "../sdk/mod.ts";
import { createHarness } from "./mod.ts";

const metadata = { namespace: "team", name: "a" };
const WIDGET = { apiVersion: "example.test/v1", kind: "Widget" };
const SEEN = { apiVersion: "podferry.dev/v1", kind: "Seen" };

const copier = defineFunction({
  on: [{ side: "tenant", ...WIDGET }],
  writes: "host",
  async handle(event, { key, host, target, emit, retract, log }) {
    log.info({ link: event.link }, "woken");
    if (!isDeletion(event)) {
      await target.apply({ ...CONFIG_MAP, metadata, data: event.data.spec });
      return emit({ ...SEEN, metadata });
    }
    const { object } = await host.get(CONFIG_MAP, parseKey(key));
    if (object) await target.delete(object);
    return retract(SEEN, metadata);
  },
});

test("a function that writes to the host has the real context, in the tenant's names", async () => {
  const harness = createHarness(copier);
  const widget = { ...WIDGET, metadata, spec: { colour: "red" } };
  expect(await harness.change("tenant", widget)).toMatchObject({
    calls: [{ key: "team/a" }],
    writes: [{ verb: "apply", object: { metadata } }],
    emitted: [SEEN],
    logs: [{ level: "info", message: "woken", link: "dev:east" }],
  });
  expect(await harness.host.list(CONFIG_MAP)).toMatchObject([
    { metadata: { ...metadata, labels: { [LABEL.tenant]: "dev" } }, data: { colour: "red" } },
  ]);
  expect(await harness.delete("tenant", widget)).toMatchObject({ writes: [{ verb: "delete" }], retracted: [metadata] });
  expect(await harness.host.list(CONFIG_MAP)).toEqual([]);
  expect((await harness.change("host", widget)).calls).toEqual([]);
});

test("state holds what each side was given, and an event never holds a Secret's value", async () => {
  const seen: unknown[] = [];
  const definition = defineFunction({
    on: [{ side: "tenant", ...SECRET }],
    perLink: true,
    async handle({ data }, { tenant, host }) {
      const pods = [...(await tenant.list(POD)), ...(await host.list(POD))];
      seen.push(data.data, ...pods.map((pod) => `${pod.metadata.namespace}/${pod.metadata.name}`));
    },
  });
  const pod = (name: string) => ({ ...POD, metadata: { namespace: "team", name }, spec: { nodeName: "n1" } });
  const harness = createHarness(definition, { tenant: [pod("here")], host: [pod("there")] });
  await harness.change("tenant", { ...SECRET, metadata, data: { password: "eA==" } });
  expect(seen).toEqual([undefined, "team/here", "team/there"]);
});

test("what production would refuse is refused", async () => {
  const on = [{ side: "tenant", ...POD } as const];
  const mute = createHarness({ on, handle: ({ data }, { target }) => target.apply(data) });
  await expect(mute.change("tenant", { ...POD, metadata })).rejects.toThrow('give it "writes"');
  const nosy = createHarness({ on, perLink: true, handle: async (_, { host }) => void (await host.list(SECRET)) });
  await expect(nosy.change("tenant", { ...POD, metadata, spec: { nodeName: "n1" } })).rejects.toThrow(
    "east does not give this link that Secret",
  );
});

test("a live read of the other side's Secret has its contents only where a pod names it, and never seems empty", async () => {
  const secret = { ...SECRET, metadata, data: { password: "eA==" } };
  const read = async (trigger: object, tenant: KubeObject[]) => {
    let found: Secret | undefined;
    const definition = defineFunction({
      on: [{ side: "tenant", ...SECRET, ...trigger }],
      writes: "host",
      async handle(_, context) {
        found = (await context.tenant.get(SECRET, metadata, { from: "live" })).object;
      },
    });
    await createHarness(definition, { tenant }).change("tenant", secret);
    return found;
  };
  const containers = [{ name: "app", envFrom: [{ secretRef: { name: "a" } }] }];
  const pod = { ...POD, metadata, spec: { nodeName: "n1", containers } };
  expect((await read({}, [pod]))?.data).toEqual(secret.data);
  await expect(read({}, [])).rejects.toThrow("dev keeps the contents of the Secret team/a to itself");
  expect(await read({ metadataOnly: true }, [])).toEqual({ ...SECRET, metadata: expect.objectContaining(metadata) });
});

test("a function for each link is woken only by what up would give the link", async () => {
  const on = [POD, WIDGET].map((kind) => ({ side: "tenant", ...kind }));
  const link = sampleLink({ pods: { namespaces: parseSelector("lent") } });
  const harness = createHarness(
    { on, writes: "host", handle() {} },
    { link, tenant: [namespaceOf("shop", { lent: "" })] },
  );
  const wakes = async (object) => (await harness.change("tenant", object)).calls.length > 0;
  expect(await wakes(samplePod())).toBe(true);
  expect(await wakes(samplePod({ metadata: { name: "unscheduled" }, spec: { nodeName: undefined } }))).toBe(false);
  expect(await wakes({ ...WIDGET, metadata: { namespace: "shop", name: "w" } })).toBe(true);
  expect(await wakes({ ...WIDGET, metadata: { namespace: "payroll", name: "w" } })).toBe(false);
});
