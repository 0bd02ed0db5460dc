// A consumer that is made anew delivers all of state again, and a new pod must not wait for that.
import { expect } from "vitest";
import { Publisher } from "../../shared/bridge/publisher.ts";
import { Bus, ensureConsumer, pull, StateStream } from "../../shared/bus/mod.ts";
import { POD } from "../../shared/k8s/mod.ts";
import { clusterLane, subjectOf } from "../../shared/protocol/mod.ts";
import { ReadAhead } from "../../shared/site/read-ahead.ts";
import { SILENT } from "../simulation/silent.ts";
import { startNats, stays, test, until, useTimers } from "../support/mod.ts";

useTimers({ readAheadMs: 20 });

const LONG_AGO = "2020-01-01T00:00:00Z";
const lane = clusterLane("dev");
const consumer = { name: "f_pod", streamType: "state", lane, kind: POD };

/** A consumer over `count` running pods, which settles one delivery every 10 ms until it is told to `hurry`. */
async function rewound({ workspace, onTestFinished }, count) {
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
  await Promise.all(Array.from({ length: count }, (_, index) => publish(`old-${index}`, "Running")));
  await publish("made-meanwhile", "Pending");

  const passed = [];
  const receive = (_lane, _stored, { data }, ack) => passed.push({ name: data.metadata.name, ack });
  const readAhead = new ReadAhead(bus, consumer, { receive }, signal);
  const delivered = [];
  const held = [];
  let atOnce = 1;
  const settling = setInterval(() => held.splice(0, atOnce).map(({ ack }) => ack()), 10);
  const pulling = pull(bus, consumer, {
    ensure: () => ensureConsumer(bus, consumer, { revision: "1", rewind: false }),
    onDelivery(delivery) {
      readAhead.note(delivery);
      delivered.push(delivery.stored.event.data.metadata.name);
      held.push(delivery);
    },
    isNear: true,
    signal,
  });
  onTestFinished(async () => {
    life.abort();
    clearInterval(settling);
    await pulling;
    await bus.close();
  });
  await until("it delivers", () => delivered.length > 0);
  const hurry = () => {
    atOnce = count;
  };
  return { publish, passed, delivered, hurry, names: () => passed.map(({ name }) => name) };
}

test("new pods pass a long backlog, and old ones do not", async ({ workspace, onTestFinished }) => {
  const { publish, passed, names, delivered, hurry } = await rewound({ workspace, onTestFinished }, 3000);
  await publish("relisted", "Running");
  await publish("started", "Running", new Date().toISOString());
  await until("both have passed", () => passed.length === 2);
  expect(names()).toEqual(["made-meanwhile", "started"]);
  expect(delivered).not.toContain("made-meanwhile");

  passed[0].ack.again(1);
  await until("a pod that waits comes again", () => names()[2] === "made-meanwhile");

  hurry();
  await until("the consumer delivers them too", () => delivered.includes("started"));
  await publish("later", "Pending");
  await until("it delivers the next", () => delivered.includes("later"));
  await stays("nothing passes once it has caught up", () => passed.length === 3, 300);
});

test("nothing passes a short backlog", async ({ workspace, onTestFinished }) => {
  const { passed } = await rewound({ workspace, onTestFinished }, 400);
  await stays("nothing passes", () => passed.length === 0, 300);
});
