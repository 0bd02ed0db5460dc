import { expect, test } from "vitest";
import { clusterLane } from "../protocol/mod.ts";
import { StateStream } from "./state-stream.ts";

test("a scan ends at an answer whose sequence goes backwards", async () => {
  const sequences = [5, 6, 5, 6];
  const request = async () => {
    const sequence = sequences.shift();
    if (!sequence) return { data: new Uint8Array(), headers: { code: 404 } };
    const headers = { last: (name) => (name === "Nats-Sequence" ? String(sequence) : "podferry.state.dev.pod.a.b") };
    return { data: Buffer.from("{}"), headers };
  };
  const stream = new StateStream({ request, config: {}, server: {} }, clusterLane("dev"));
  const seen = [];
  for await (const { sequence } of stream.scan("pod.*.*", 4, 12)) seen.push(sequence);
  expect(seen).toEqual([5, 6]);
});
