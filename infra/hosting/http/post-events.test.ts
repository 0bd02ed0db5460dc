import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { POD } from "../../../shared/k8s/mod.ts";
import { envelopeOf } from "../../../shared/protocol/mod.ts";
import type { Context } from "../../../shared/sdk/mod.ts";
import { NOW, sampleLink, samplePod } from "../../../test/support/samples.ts";
import { postEvents } from "./post-events.ts";

const data = samplePod();
const event = { ...envelopeOf(data, "changed", { cluster: "dev", time: NOW }), data };

test.each([
  ["a subscriber", undefined, "a"],
  ["a built-in, for an event with several keys", () => ["a", "b"], "a"],
  ["a built-in, for an event with one key", () => ["a"], undefined],
])("the key that is sent to %s", async (_, keys, sent) => {
  const received: unknown[] = [];
  const server = createServer((request, response) => {
    received.push(request.headers["ce-podferrykey"]);
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const builtIn = keys && { on: [{ side: "tenant", ...POD, keys }], handle() {} };
  await postEvents({ url, timeoutMs: 5000, concurrency: 1, builtIn })(event, {
    key: "a",
    link: sampleLink(),
  } as Context);
  expect(received).toEqual([sent]);
});
