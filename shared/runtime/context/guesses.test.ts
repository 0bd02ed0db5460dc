import { expect, test, vi } from "vitest";
import { named, WIDGET } from "../../../test/support/pipeline.ts";
import { sampleLink, samplePod } from "../../../test/support/samples.ts";
import { LastSeen } from "../../bus/mod.ts";
import { StoredMessage } from "../../bus/stored-message.ts";
import { POD } from "../../k8s/mod.ts";
import { linkLane, subjectOf } from "../../protocol/mod.ts";
import { MemoryLink } from "../../testing/memory-link.ts";
import { reconcile } from "../dispatch.ts";
import { NO_CACHE } from "./call.ts";

const lane = linkLane(sampleLink(), "tenant");
const nameOf = (name) => ({ namespace: "shop", name });

/** An optimistic function that reads the sizes of the Widgets a, b and c in turn, and then does `act`. */
function setUp(act) {
  const handle = async (_event, context) => {
    const sizes = [];
    for (const name of ["a", "b", "c"]) sizes.push((await context.tenant.get(WIDGET, nameOf(name))).object?.spec.size);
    return act(sizes, context);
  };
  const fn = named("f", {
    on: [{ side: "tenant", ...WIDGET }],
    writes: "tenant",
    perLink: true,
    optimistic: () => true,
    handle,
  });
  const memory = new MemoryLink(sampleLink(), [fn], () => new Date());
  const environment = memory.environmentFor(memory.instances[0]);
  const state = environment.state(lane);
  const asFromNats = (subject) => {
    const stored = state.peek(subject);
    return stored && new StoredMessage(lane, subject, stored.sequence, Buffer.from(JSON.stringify(stored.event)));
  };
  let roundTrips = 0;
  let roundTrip: Promise<void> | undefined;
  state.read = async (subject) => {
    roundTrip ??= new Promise((resolve) => setImmediate(resolve)).then(() => {
      roundTrips++;
      roundTrip = undefined;
    });
    await roundTrip;
    return asFromNats(subject);
  };
  const create = vi.spyOn(environment.cluster, "create").mockResolvedValue(undefined);
  const lastSeen = new LastSeen();
  let event: unknown;
  const store = (name, size, { isSeen }) => {
    [{ event }] = memory.put("tenant", { ...WIDGET, metadata: nameOf(name), spec: { size } });
    const subject = subjectOf(lane, WIDGET, nameOf(name));
    if (isSeen) lastSeen.note(lane, subject, asFromNats(subject));
  };
  const call = async () => {
    const { outcome } = await reconcile(environment, { key: "shop/a", event }, { ...NO_CACHE, lastSeen });
    return { outcome, roundTrips, written: create.mock.calls.map(([{ spec }]) => spec.sizes) };
  };
  store("a", 1, { isSeen: true });
  store("b", 2, { isSeen: true });
  return { store, call, environment };
}

const write = (sizes, { target }) => target.create({ ...WIDGET, metadata: nameOf("sum"), spec: { sizes } });

test("right guesses, one of them that an object is absent, take one round trip together", async () => {
  expect(await setUp(write).call()).toMatchObject({ roundTrips: 1, written: [[1, 2, undefined]] });
});

test.each([
  ["has changed", "b", [1, 9, undefined]],
  ["is there after all", "c", [1, 2, 9]],
])("nothing is written from the guess about an object that %s", async (_, name, sizes) => {
  const { store, call } = setUp(write);
  store(name, 9, { isSeen: false });
  expect(await call()).toMatchObject({ roundTrips: 2, written: [sizes] });
});

test.each([
  ["that there is nothing to do", () => undefined],
  ["a wait", () => ({ waitingFor: "c" })],
  ["a failure", () => Promise.reject(new Error("no c"))],
])("a wrong guess does not stand as %s", async (_, otherwise) => {
  const { store, call } = setUp((sizes, context) => (sizes[2] ? write(sizes, context) : otherwise()));
  store("c", 3, { isSeen: false });
  expect(await call()).toMatchObject({ outcome: undefined, written: [[1, 2, 3]] });
});

test("a wrong guess causes no live read", async () => {
  const { store, call, environment } = setUp(
    (sizes, { tenant }) => sizes[2] ?? tenant.get(WIDGET, nameOf("c"), { from: "live" }),
  );
  const get = vi.spyOn(environment.cluster, "get");
  store("c", 3, { isSeen: false });
  await call();
  expect(get).not.toHaveBeenCalled();
});

test("a tenant's own pod that the process has not seen is read, and costs no second run", async () => {
  const pod = samplePod();
  const handle = vi.fn(async (_event, { tenant }) => ({ waitingFor: (await tenant.get(POD, pod.metadata)).state }));
  const definition = { on: [{ side: "tenant", ...POD }], writes: "tenant", perLink: true, optimistic: () => true };
  const memory = new MemoryLink(sampleLink(), [named("f", { ...definition, handle })], () => new Date());
  const environment = memory.environmentFor(memory.instances[0]);
  const event = { id: "1", type: "dev.podferry.pod.changed", data: pod };
  environment.state(lane).read = async (subject) => ({ subject, sequence: 1, event });
  const { outcome } = await reconcile(
    environment,
    { key: "shop/web", event },
    { ...NO_CACHE, lastSeen: new LastSeen() },
  );
  expect(outcome).toEqual({ waitingFor: "present" });
  expect(handle).toHaveBeenCalledOnce();
});
