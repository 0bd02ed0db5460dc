// A consumer that is made anew delivers all of state again, and a new pod must not wait for that.
import { expect } from "vitest";
import { Publisher } from "../../shared/bridge/publisher.ts";
import { Bus, StateStream } from "../../shared/bus/mod.ts";
import { POD } from "../../shared/k8s/mod.ts";
import { clusterLane, subjectOf } from "../../shared/protocol/mod.ts";
import { consume } from "../../shared/site/consume.ts";
import { SILENT } from "../simulation/silent.ts";
import { startNats, stays, test, until, useTimers } from "../support/mod.ts";

useTimers({ readAheadMs: 20 });

const LONG_AGO = "2020-01-01T00:00:00Z";
const lane = clusterLane("dev");
const consumer = { name: "f_pod", streamType: "state", lane, kind: POD };

/** A lane of pods, and a worker that settles no delivery until it is told how many to `settle` in each 10 ms. */
async function openLane({ workspace, onTestFinished }) {
  const bus = await Bus.connect({ urls: [(await startNats(workspace, "nats")).url] }, SILENT);
  const life = new AbortController();
  const { signal } = life;
  const publisher = new Publisher(bus, lane, { signal, isLive: () => true });
  const publish = async (name, phase, creationTimestamp = LONG_AGO) => {
    const object = { ...POD, metadata: { namespace: "shop", name, uid: name, creationTimestamp }, status: { phase } };
    const subject = subjectOf(lane, POD, object.metadata);
    publisher.put(subject, { object, json: JSON.stringify(object) }, false);
    await until(`${name} is published`, () => new StateStream(bus, lane).read(subject));
  };
  await publisher.open(false);

  const passed = [];
  const delivered = [];
  const held = [];
  const worker = {
    environment: { instance: { fn: { name: "f" } } },
    receive(_lane, _stored, { data: { metadata } }, ack) {
      if (!ack.stored) return passed.push({ name: metadata.name, ack });
      delivered.push(metadata.name);
      held.push(ack);
    },
    async stop() {},
  };
  const site = { name: "dev", bus, clustersOfProcess: ["dev"], workers: new Set(), replicas: { join: () => () => {} } };
  let atOnce = 0;
  const settling = setInterval(() => held.splice(0, atOnce).map(({ ack }) => ack()), 10);
  let consuming: Promise<void>;
  onTestFinished(async () => {
    life.abort();
    clearInterval(settling);
    await consuming;
    await bus.close();
  });
  const start = async () => {
    consuming = consume(site, worker, [consumer], { revision: "1" }, signal);
    await until("it delivers", () => delivered.length > 0);
  };
  const settle = (each) => {
    atOnce = each;
  };
  return { publish, start, settle, passed, delivered, names: () => passed.map(({ name }) => name) };
}

const many = (count, publish, prefix, phase) =>
  Promise.all(Array.from({ length: count }, (_, index) => publish(`${prefix}-${index}`, phase)));

/** A lane with a long backlog, which one new pod has passed. */
async function readingAhead(fixtures) {
  const { publish, start, passed } = await openLane(fixtures);
  await many(800, publish, "old", "Running");
  await publish("first", "Pending");
  await start();
  await until("it reads ahead", () => passed.length === 1);
  return { publish, passed };
}

test("new pods pass a long backlog, and old ones do not", async ({ workspace, onTestFinished }) => {
  const { publish, start, settle, passed, names, delivered } = await openLane({ workspace, onTestFinished });
  await many(800, publish, "old", "Running");
  await publish("made-meanwhile", "Pending");
  await start();
  await until("the first has passed", () => passed.length === 1);
  await publish("relisted", "Running");
  await publish("started", "Running", new Date().toISOString());
  await until("both have passed", () => passed.length === 2);
  expect(names()).toEqual(["made-meanwhile", "started"]);
  expect(delivered).not.toContain("made-meanwhile");

  passed[0].ack.again(1);
  await until("a pod that waits comes again", () => names()[2] === "made-meanwhile");

  settle(1000);
  await until("the consumer delivers them too", () => delivered.includes("started"));
  await publish("later", "Pending");
  await until("it delivers the next", () => delivered.includes("later"));
  await stays("nothing passes once it has caught up", () => passed.length === 3, 300);
});

test("no more than 64 pass at a time", async ({ workspace, onTestFinished }) => {
  const { publish, passed } = await readingAhead({ workspace, onTestFinished });
  await many(99, publish, "new", "Pending");
  await until("64 have passed", () => passed.length === 64);
  await stays("the others wait", () => passed.length === 64, 300);
  for (const { ack } of passed) ack.ack();
  await until("they follow", () => passed.length === 100);
});

test("no more than 1,000 wait to pass again", async ({ workspace, onTestFinished }) => {
  const { publish, passed } = await readingAhead({ workspace, onTestFinished });
  await many(1001, publish, "new", "Pending");
  let waiting = 0;
  await until("all have passed", () => {
    for (; waiting < Math.min(passed.length, 1000); waiting++) passed[waiting].ack.again(60_000);
    return passed.length === 1002;
  });
  passed[1000].ack.again(1);
  await stays("the next is left to the consumer", () => passed.length === 1002, 300);
});

test("nothing passes a short backlog, or a burst of new pods", async ({ workspace, onTestFinished }) => {
  const { publish, start, settle, passed, delivered } = await openLane({ workspace, onTestFinished });
  await many(300, publish, "old", "Running");
  await publish("made-meanwhile", "Pending");
  await start();
  await stays("nothing passes", () => passed.length === 0, 300);
  settle(1000);
  await until("it has caught up", () => delivered.length === 301);

  settle(0);
  await many(1000, publish, "new", "Pending");
  settle(20);
  await until("the burst is delivered", () => delivered.length === 1301);
  expect(passed).toEqual([]);
});
