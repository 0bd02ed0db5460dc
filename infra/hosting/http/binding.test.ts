import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { CloudEvent, HTTP } from "cloudevents";
import { expect, onTestFinished, test } from "vitest";
import { envelopeOf } from "../../../shared/protocol/mod.ts";
import type { Context } from "../../../shared/sdk/mod.ts";
import { fromHttp, toHttp } from "./binding.ts";
import { type Endpoint, postEvents } from "./post-events.ts";

const data = { apiVersion: "v1", kind: "Pod", metadata: { namespace: "a", name: "b" }, note: "größer" };
const event = {
  ...envelopeOf(data, "changed", { cluster: "dev", link: "dev:east", shared: true, time: new Date() }),
  data,
};

async function subscriber(listener: RequestListener, settings: Partial<Endpoint> = {}) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook?secret`;
  const handle = postEvents({ url, timeoutMs: 20_000, concurrency: 4, ...settings });
  return async () => handle(event, { key: "a/b" } as Context);
}

test("the official package reads what is posted", async () => {
  let [received, authorization]: [CloudEvent<unknown>?, string?] = [];
  const listener: RequestListener = async (request, response) => {
    received = HTTP.toEvent({ headers: request.headers, body: await text(request) }) as CloudEvent<unknown>;
    authorization = request.headers.authorization;
    response.writeHead(202).end();
  };
  expect(await (await subscriber(listener, { token: "t" }))()).toBeUndefined();
  expect(received?.validate()).toBe(true);
  expect(received).toMatchObject({ ...event, podferryformat: "1", shared: "true", podferrykey: "a/b" });
  expect(authorization).toBe("Bearer t");
});

test("the official package reads an event as the bus holds it, in structured mode", () => {
  const headers = { "content-type": "application/cloudevents+json" };
  const read = HTTP.toEvent({ headers, body: JSON.stringify(event) }) as CloudEvent<unknown>;
  expect(read.validate()).toBe(true);
  expect(read).toMatchObject(event);
});

test.each([HTTP.binary, HTTP.structured])("what the official package sends is read (%#)", (encode) => {
  const { headers, body } = encode(new CloudEvent({ ...event, podferrykey: "50%" }));
  expect(fromHttp(headers, String(body))).toEqual({ ...event, podferrykey: "50%" });
});

test("any key survives a header", () => {
  const podferrykey = 'ü "%41"\n😀';
  const { headers, body } = toHttp({ ...event, podferrykey });
  expect(headers["ce-podferrykey"]).toMatch(/^[!#-~]+$/);
  expect(fromHttp(headers, body).podferrykey).toBe(podferrykey);
});

test.each([
  ["application/cloudevents+json", "{", 400, "not valid JSON"],
  ["application/cloudevents+json", "null", 400, "not a CloudEvent 1.0"],
  ["application/cloudevents+json", JSON.stringify({ ...event, data: 1 }), 400, "not a Kubernetes object"],
  ["application/cloudevents+json", JSON.stringify({ ...event, podferryformat: 2 }), 400, "upgrade"],
  ["application/cloudevents+xml", "<a/>", 415, "expected JSON"],
  ["application/cloudevents-batch+json", "[]", 415, "batch"],
])("%s with %s is refused", (type, body, status, reason) => {
  const refusal = expect.objectContaining({ status, message: expect.stringContaining(reason) });
  expect(() => fromHttp({ "content-type": type }, body)).toThrow(refusal);
});

test("an answer's headers are the outcome, and a failure names neither path nor query", async () => {
  const answers = [
    [204, { "podferry-again-in-ms": "900" }],
    [409, { "podferry-waiting-for": "a%20node" }],
    [302, { location: "/elsewhere" }],
  ] as const;
  let count = 0;
  const post = await subscriber((_, response) => {
    const [status, headers] = answers[count++] ?? [500];
    response.writeHead(status, headers).end(status === 302 ? "moved" : undefined);
  });
  expect([await post(), await post()]).toEqual([{ againInMs: 900 }, { waitingFor: "a node" }]);
  await expect(post()).rejects.toThrow(/^http:\/\/127\.0\.0\.1:\d+ answered 302: moved$/);
});

test("a silent endpoint is given up on", async () => {
  await expect((await subscriber(() => {}, { timeoutMs: 50 }))()).rejects.toThrow("no answer in 0.05 s");
});

test("an endpoint gets no more connections than its concurrency", async () => {
  const sockets = new Set<unknown>();
  const post = await subscriber((request, response) => {
    sockets.add(request.socket);
    response.end();
  });
  await Promise.all(Array.from({ length: 20 }, post));
  expect(sockets.size).toBe(4);
});
