import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer as createHttpServer, request } from "node:http";
import { createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { connectThrough, listen, servePortForwards } from "../../test/egress/stage.ts";
import { HostUnreachable } from "../kubelet/tenant/open-call.ts";
import { Caller } from "./caller.ts";
import { PortForward } from "./port-forward.ts";
import { tunnel } from "./tunnel.ts";

type Container = (connection: Socket) => unknown;

const TLS_HELLO = "\x16hello";
const WAIT = { timeout: 20_000 };
const answering: Container = (connection) => connection.once("data", (said) => connection.end(`heard ${said}`));
const resetting: Container = (connection) => connection.once("data", () => connection.resetAndDestroy());

/**
 * A socket that leads to these pods in order, and then to `direct`. A pod without a container has its port closed, and
 * one whose name begins with "lost" is on a host that is out of reach.
 */
async function stage(pods: Record<string, Container | undefined>, direct?: Container) {
  const start = (container: Container) => {
    const server = createServer({ allowHalfOpen: true }, (connection) => container(connection.on("error", () => {})));
    onTestFinished(() => void server.close());
    return listen(server);
  };
  const ports = new Map<string, number>();
  for (const [name, container] of Object.entries(pods)) if (container) ports.set(name, await start(container));
  const target = { host: "127.0.0.1", port: direct ? await start(direct) : 0 };
  const kubelet = createHttpServer();
  const streams = servePortForwards(kubelet, (pod) => ports.get(pod));
  const port = await listen(kubelet);

  const links = { lost: {}, east: {} };
  const backends = Object.keys(pods).map((name) => ({
    link: name.startsWith("lost") ? links.lost : links.east,
    pod: { namespace: "shop", name },
    port: 9443,
  }));
  const tried: string[] = [];
  const open = async ({ pod, link }) => {
    tried.push(pod.name);
    if (link === links.lost) throw new HostUnreachable(502, "cannot reach\r\nits host");
    const key = randomBytes(16).toString("base64");
    const headers = { connection: "Upgrade", upgrade: "websocket", "sec-websocket-version": "13" };
    const path = `/portForward/shop/${pod.name}?port=9443`;
    const asking = request({ host: "127.0.0.1", port, path, headers: { ...headers, "sec-websocket-key": key } });
    const [, wire, early] = await once(asking.end(), "upgrade");
    wire.unshift(early);
    return new PortForward(wire);
  };

  const folder = mkdtempSync(join(tmpdir(), "egress-"));
  const ends: Socket[] = [];
  const server = createHttpServer().on("connect", (_, socket: Socket) => {
    ends.push(socket);
    const caller = new Caller(socket);
    const route = { backends, direct: direct !== undefined };
    tunnel(caller, target, route, { open, warn() {} }).catch(({ message }) => caller.refuse(502, message));
  });
  await once(server.listen(join(folder, "s")), "listening");
  onTestFinished(() => {
    for (const end of ends) end.destroy();
    server.close();
    kubelet.close();
    rmSync(folder, { recursive: true });
  });
  return { dial: () => connectThrough(join(folder, "s"), "127.0.0.1:1"), streams, tried, ends };
}

test.each([
  ["a closed port", "ping", { a: undefined, b: answering }, undefined, "heard ping", ["a", "b"]],
  [
    "a lost host",
    "ping",
    { lost1: answering, lost2: answering, b: answering },
    undefined,
    "heard ping",
    ["lost1", "b"],
  ],
  ["a reset handshake", TLS_HELLO, { a: resetting, b: answering }, undefined, `heard ${TLS_HELLO}`, ["a", "b"]],
  ["a request that may have had its effect", "POST", { a: resetting, b: answering }, undefined, "", ["a"]],
  ["the last forwarded pod", "ping", { a: undefined }, answering, "heard ping", ["a"]],
  ["the last pod of all", "ping", { a: undefined }, undefined, "", ["a"]],
])("what is tried after %s", async (_, said, pods, direct, answer, expected) => {
  const { dial, tried } = await stage(pods, direct);
  const socket = await dial();
  socket.write(said);
  expect([await text(socket), tried]).toEqual([answer, expected]);
});

test("a refusal has its cause in the status line", async () => {
  const { dial } = await stage({ lost: answering });
  await expect(dial()).rejects.toThrow("502 Bad Gateway: pod shop/lost, port 9443: cannot reach its host");
});

test("a caller that has ended its input still gets all of a large answer", async () => {
  const sent = randomBytes(5_000_000);
  const echoing: Container = (connection) => {
    const chunks: Buffer[] = [];
    connection.on("data", (chunk) => {
      chunks.push(chunk);
      if (chunks.reduce((sum, { length }) => sum + length, 0) === sent.length) connection.end(Buffer.concat(chunks));
    });
  };
  const socket = await (await stage({ a: echoing })).dial();
  expect((await buffer(socket.end(sent))).equals(sent)).toBe(true);
});

test("a hang-up delivers what was sent, and closes the port-forward", async () => {
  let heard: Promise<string> | undefined;
  const { dial, streams } = await stage({ a: (connection) => (heard = text(connection)) });
  const socket = await dial();
  socket.write("last words", () => socket.destroy());
  await vi.waitFor(() => expect([heard !== undefined, streams.size]).toEqual([true, 0]), WAIT);
  expect(await heard).toBe("last words");
});

test("a caller that does not read holds the pod back", async () => {
  const size = 64 * 2 ** 20;
  const { dial, ends } = await stage({ a: (connection) => connection.end(Buffer.alloc(size)) });
  const held = vi.spyOn(PortForward.prototype, "push");
  onTestFinished(() => held.mockRestore());
  const socket = await dial();
  await vi.waitFor(() => expect(ends[0]?.writableNeedDrain).toBe(true), WAIT);
  let [received, mostHeld] = [0, 0];
  for await (const chunk of socket) {
    received += chunk.length;
    mostHeld = Math.max(mostHeld, held.mock.contexts[0].readableLength + ends[0].writableLength);
    held.mock.calls.length = 0;
    await new Promise(setImmediate);
  }
  expect(received).toBe(size);
  expect(mostHeld).toBeLessThan(2 ** 20);
});

test("a direct connection can be half-closed from either end", async () => {
  const afterInput: Container = (connection) => {
    connection.resume().once("end", () => connection.end("heard the end"));
  };
  const first = await (await stage({}, afterInput)).dial();
  expect(await text(first.end("ping"))).toBe("heard the end");

  let heard: Promise<string> | undefined;
  const second = await (await stage({}, (connection) => (heard = text(connection.end())))).dial();
  await once(second.resume(), "end");
  second.end("still sending");
  expect(await heard).toBe("still sending");
});
