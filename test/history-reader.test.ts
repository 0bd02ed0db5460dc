import { Bus, BusUnavailable, ensureHistoryStream, type HistoryEntry, HistoryReader } from "../shared/bus/mod.ts";
import { POD } from "../shared/k8s/mod.ts";
import { clusterLane, envelopeOf, streamName, subjectOf, subjectPrefix } from "../shared/protocol/mod.ts";
import { SILENT } from "./simulation/silent.ts";
import { startNats, test, type Workspace } from "./support/mod.ts";

const LANE = clusterLane("dev");
const STREAM = streamName("history", LANE);
const { signal } = new AbortController();

/** A history of pods that are named by their number, and a reader at its start. */
async function history(workspace: Workspace, count: number, padding = 0) {
  const nats = await startNats(workspace, "nats");
  const bus = await Bus.connect({ urls: [nats.url] }, SILENT);
  await ensureHistoryStream(bus, LANE, { maxAgeMs: 600_000, maxBytes: 2 ** 27 });
  const names = Array.from({ length: count }, (_, at) => String(at));
  for (const name of names) {
    const data = { ...POD, metadata: { namespace: "shop", name }, padding: "x".repeat(padding) };
    const event = { ...envelopeOf(data, "changed", { cluster: "dev", time: new Date() }), data };
    await bus.request(subjectPrefix("history", LANE) + subjectOf(LANE, POD, data.metadata), JSON.stringify(event));
  }
  const reader = new HistoryReader(bus, LANE);
  await reader.survey();
  return { nats, bus, names, reader };
}

function nameOf({ event }: HistoryEntry): string {
  return typeof event === "string" ? event : event.data.metadata.name;
}

test.for([
  ["many small events", 250, 0],
  ["events that fill a fetch", 12, 3 * 2 ** 20],
] as const)("%s come once and in order", async ([, count, padding], { workspace, expect, onTestFinished }) => {
  const { bus, names, reader } = await history(workspace, count, padding);
  onTestFinished(() => bus.close());
  const read = [];
  for await (const entry of reader.read(signal)) read.push(nameOf(entry));
  expect(read).toEqual(names);
});

test.for(["expires", "loses a delivery"])(
  "a reader whose consumer %s misses nothing",
  async (mishap, { workspace, expect, onTestFinished }) => {
    const { bus, names, reader } = await history(workspace, 250);
    onTestFinished(() => bus.close());
    const read = [];
    for await (const entry of reader.read(signal)) {
      read.push(nameOf(entry));
      if (read.length > 1) continue;
      const [{ name }] = await bus.api(({ consumers }) => consumers.list(STREAM).next());
      if (mishap === "expires") await bus.api(({ consumers }) => consumers.delete(STREAM, name));
      else await bus.api(async (api) => (await api.jetstream().consumers.get(STREAM, name)).next());
    }
    expect(read).toEqual(names);
  },
);

test("a call fails when NATS goes away, and does not wait for its timeout", async ({
  workspace,
  expect,
  onTestFinished,
}) => {
  const { nats, bus, reader } = await history(workspace, 1);
  onTestFinished(() => bus.close());
  const unanswered = bus.api(() => new Promise(() => {})).catch((error) => error);
  await nats.stop();
  expect(await unanswered).toBeInstanceOf(BusUnavailable);
  await expect(reader.survey()).rejects.toThrow("NATS is out of reach");
});
