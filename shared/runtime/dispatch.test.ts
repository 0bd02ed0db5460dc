import { expect, test } from "vitest";
import { named, WIDGET } from "../../test/support/pipeline.ts";
import { sampleLink } from "../../test/support/samples.ts";
import { CONFIG_MAP } from "../k8s/mod.ts";
import { subjectOf, virtualKind } from "../protocol/mod.ts";
import { fenced } from "../sdk/mod.ts";
import { MemoryLink } from "../testing/memory-link.ts";
import { reconcile } from "./dispatch.ts";

const name = { namespace: "shop", name: "w" };
const widget = (size) => ({ ...WIDGET, metadata: name, spec: { size } });
const SUMMARY = virtualKind("Summary");

function setUp(handle) {
  const fn = named("f", { on: [{ side: "tenant", ...WIDGET }], writes: "tenant", perLink: true, handle });
  const memory = new MemoryLink(sampleLink(), [fn], () => new Date());
  const environment = memory.environmentFor(memory.instances[0]);
  const [{ lane, event }] = memory.put("tenant", widget(1));
  const state = environment.state(lane);
  const delivered = { lane, stored: state.peek(subjectOf(lane, WIDGET, name)) };
  const call = (cache) => reconcile(environment, { key: "shop/w", event }, cache);
  return { memory, state, call, cache: { delivered, share: (_key, read) => read() } };
}

test("a write from a superseded delivery is not made: the call starts over", async () => {
  const { memory, call, cache } = setUp(async (_event, { tenant, target }) => {
    const { object } = await tenant.get(WIDGET, name);
    await target.create({ ...CONFIG_MAP, metadata: { ...name, name: `size-${object.spec.size}` } });
  });
  memory.put("tenant", widget(2));
  await call(cache);
  expect(await memory.contents("tenant").list(CONFIG_MAP, {})).toMatchObject([{ metadata: { name: "size-2" } }]);
});

test("after a conflict, the object is read live", async () => {
  const sizes = [];
  const { memory, state, call, cache } = setUp(async (_event, { tenant, target }) => {
    const { object } = await tenant.get(WIDGET, name);
    sizes.push(object.spec.size);
    await target.patch(object, { spec: { seen: true } });
  });
  memory.put("tenant", widget(2));
  state.set(cache.delivered.stored.event);
  await call();
  expect(sizes).toEqual([1, 2]);
});

test("conflicts without end are a failure", async () => {
  const { call } = setUp((_event, { target }) => target.create(widget(1)));
  await expect(call()).rejects.toThrow("already exists");
});

test.each([
  ["get", (tenant) => tenant.get(WIDGET, name)],
  ["list", (tenant) => tenant.list(WIDGET)],
])("a %s before the list is complete has the function called again", async (_verb, read) => {
  const { state, call } = setUp((_event, { tenant }) => read(tenant));
  state.erase();
  expect((await call()).outcome).toEqual({ waitingFor: "the tenant's list of Widget objects" });
});

test("what a slow replica made from an older source does not replace a newer", async () => {
  let overtake: (() => unknown) | undefined;
  const { memory, call } = setUp(async (_event, context) => {
    const summary = await fenced(SUMMARY, name, context.tenant, context);
    const { object } = await context.tenant.get(WIDGET, name);
    await overtake?.();
    await summary.emit({ ...SUMMARY, metadata: name, size: object.spec.size });
  });
  overtake = () => {
    overtake = undefined;
    memory.put("tenant", widget(2));
    return call();
  };
  await call();
  expect(await memory.contents("tenant").get(SUMMARY, name)).toMatchObject({ size: 2 });
});
