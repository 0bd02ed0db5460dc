import { text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { failure, hangUp, json, mockCluster, type Reply, silence } from "../../test/support/mock-cluster.ts";
import { POD } from "../k8s/mod.ts";
import { UnreachableError } from "./mod.ts";

const pod = { ...POD, metadata: { namespace: "default", name: "web" } };
const busy = failure(429, "TooManyRequests", "slow down", { "retry-after": "0" });

test("requests share one connection, and each is reported", async () => {
  const cluster = await mockCluster(json(pod), failure(404, "NotFound"));
  const client = cluster.connect();
  client.onRequest = vi.fn();
  await client.create(pod, { discard: true });
  await client.get(POD, pod.metadata);
  expect(new Set(cluster.received.map(({ request }) => request.socket)).size).toBe(1);
  expect(vi.mocked(client.onRequest).mock.calls).toEqual([
    ["POST", 200, expect.any(Number)],
    ["GET", 404, expect.any(Number)],
  ]);
});

test("a proxy's 404 does not say that an object is gone", async () => {
  const client = (await mockCluster((response) => response.writeHead(404).end("no such\nroute"))).connect();
  const error = { status: 404, reason: "Unknown", message: "HTTP 404: no such route" };
  await expect(client.get(POD, pod.metadata)).rejects.toMatchObject(error);
  await expect(client.delete(pod)).rejects.toMatchObject(error);
});

test("a page that is not a list is not taken for an empty one", async () => {
  const client = (await mockCluster((response) => response.end("<h1>Sign in</h1>"))).connect();
  await expect(client.list(POD)).rejects.toThrow("is not a list");
});

test.each(["", ".", "..", "web/exec", "web%2Fexec"])("the name %j is never sent", async (name) => {
  const cluster = await mockCluster(json(pod));
  const client = cluster.connect();
  await expect(client.get(POD, { namespace: "default", name })).rejects.toThrow("invalid name");
  await expect(client.delete({ ...POD, metadata: { namespace: name, name: "web" } })).rejects.toThrow(
    "invalid namespace",
  );
  expect(cluster.received).toEqual([]);
});

test("a name cannot add a query", async () => {
  const cluster = await mockCluster(json(pod));
  await cluster.connect().get(POD, { namespace: "default", name: "web?watch=1" });
  expect(cluster.received[0]?.request.url).toBe("/api/v1/namespaces/default/pods/web%3Fwatch%3D1");
});

test("a long name and a selector arrive as they were given", async () => {
  const cluster = await mockCluster(json({ metadata: {}, items: [] }));
  const client = cluster.connect();
  const text = `${"a".repeat(5000)}?#&=+ é\r\n..`;
  await client.get(POD, { namespace: text, name: text });
  await client.list(POD, { labelSelector: `${text}/%`, fieldSelector: "a=b&watch=1" });
  const [got, listed] = cluster.received.map(({ url }) => url);
  expect(got?.pathname.split("/").map(decodeURIComponent)).toEqual(["", "api", "v1", "namespaces", text, "pods", text]);
  expect(Object.fromEntries(listed?.searchParams ?? [])).toEqual({
    labelSelector: `${text}/%`,
    fieldSelector: "a=b&watch=1",
    limit: "500",
  });
});

test("a burst takes 64 connections, and holds up no probe, lease, watch or other namespace", async () => {
  const held: (() => void)[] = [];
  let isHolding = true;
  const cluster = await mockCluster((response, received) => {
    const answer = () => json({ metadata: { uid: "id" } })(response, received);
    if (isHolding && received.url.pathname.includes("/default/")) held.push(answer);
    else answer();
  });
  const client = cluster.connect();
  const burst = Array.from({ length: 1000 }, () => client.get(POD, pod.metadata));
  await expect.poll(() => held, { timeout: 10_000 }).toHaveLength(64);

  expect(await client.id()).toBe("id");
  await client.request("PATCH", "/lease", { urgent: true });
  await text(await client.open("GET", "/watch"));

  const late = await client.request("GET", "/late", { timeoutMs: 200 }).catch((error) => error);
  expect(late).not.toBeInstanceOf(UnreachableError);
  expect(late).toMatchObject({ message: expect.stringContaining("behind podferry's others, and was not sent") });

  const neighbour = client.get(POD, { namespace: "other", name: "web" });
  await setImmediate();
  for (const answer of held.splice(0, 2)) answer();
  await neighbour;

  isHolding = false;
  for (const answer of held) answer();
  await Promise.all(burst);
  expect(new Set(cluster.received.map(({ request }) => request.socket)).size).toBeLessThanOrEqual(65);
});

test("429, and 5xx with Retry-After, are tried again with the same body", async () => {
  const cluster = await mockCluster(busy, failure(503, "ServiceUnavailable", "", { "retry-after": "0" }), json(pod));
  expect(await cluster.connect().create(pod)).toEqual(pod);
  expect(cluster.received.map(({ body }) => JSON.parse(body))).toEqual([pod, pod, pod]);
});

test.each([
  ["a 500 without Retry-After", failure(500, "InternalError", "broken"), "broken", 1],
  [
    "a Retry-After beyond the deadline",
    failure(429, "TooManyRequests", "later", { "retry-after": "3600" }),
    "later",
    1,
  ],
  ["endless push-back", busy, "slow down", 11],
  ["credentials that stay wrong", failure(401, "Unauthorized"), "Unauthorized", 2],
])("the server's own error ends %s", async (_case, reply, message, attempts) => {
  const cluster = await mockCluster(reply);
  await expect(cluster.connect().create(pod)).rejects.toMatchObject({ message, status: expect.any(Number) });
  expect(cluster.received).toHaveLength(attempts);
});

test("a long Retry-After is passed on, and counts as a sign of life until it is over", async () => {
  const client = (await mockCluster(failure(429, "TooManyRequests", "later", { "retry-after": "32" }))).connect();
  expect(client.silentForMs).toBe(Number.POSITIVE_INFINITY);
  expect((await client.create(pod).catch((error) => error)).retryAfterMs).toBeGreaterThanOrEqual(32_000);
  expect(client.silentForMs).toBeLessThan(0);
});

test("a burst gets through a server that takes only a few requests at once", async () => {
  let inFlight = 0;
  const narrow: Reply = (response, received) => {
    if (inFlight >= 8) return busy(response, received);
    inFlight++;
    setTimeout(() => {
      inFlight--;
      json(pod)(response, received);
    }, 5);
  };
  const client = (await mockCluster(narrow)).connect();
  expect(await Promise.all(Array.from({ length: 300 }, () => client.create(pod)))).toEqual(Array(300).fill(pod));
});

test("a request that dies on a reused connection is repeated only where that is safe", async () => {
  const cluster = await mockCluster(json(pod), hangUp, json(pod), hangUp);
  const client = cluster.connect();
  await client.create(pod);
  expect(await client.patch(pod, { spec: {} })).toEqual(pod);
  const unnamed = { ...POD, metadata: { namespace: "default", name: "", generateName: "web-" } };
  await expect(client.create(unnamed)).rejects.toThrow(UnreachableError);
  expect(cluster.received).toHaveLength(4);
});

test.each<[string, Reply, string]>([
  ["never answers", silence, "no answer within 0.2 s"],
  ["stalls in a body", (response) => response.write("{"), "no answer within 0.2 s"],
  ["hangs up", hangUp, "socket hang up"],
  ["hangs up in a body", (response) => response.write("{", () => response.destroy()), "the connection broke"],
])("a server that %s is unreachable", async (_case, reply, why) => {
  const cluster = await mockCluster(reply);
  const request = cluster.connect().request("GET", "/version", { timeoutMs: why.includes("0.2") ? 200 : undefined });
  await expect(request).rejects.toThrow(UnreachableError);
  await expect(request).rejects.toThrow(`cannot reach cluster "east" at ${cluster.server}: ${why}`);
});

test("a signal ends a request with its own reason, and closing ends the rest", async () => {
  const cluster = await mockCluster(silence);
  const client = cluster.connect();
  const stop = new AbortController();
  const aborted = client.request("GET", "/version", { signal: stop.signal });
  const closed = client.request("GET", "/version");
  await expect.poll(() => cluster.received).toHaveLength(2);
  stop.abort("enough");
  await expect(aborted).rejects.toBe("enough");
  client.close();
  await expect(closed).rejects.toThrow(UnreachableError);
  await expect(client.id()).rejects.toThrow("the client is closed");
});
