import { once } from "node:events";
import { type IncomingMessage, request, type Server } from "node:http";
import { type AddressInfo, connect, type Server as NetServer, type Socket } from "node:net";
import { WebSocketServer } from "ws";

/** Listens on a free port of loopback, and returns it. */
export async function listen(server: NetServer): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

/**
 * Serves port-forwards as a kubelet does: it accepts first, and only then dials the local port that stands for the
 * pod's. Returns the streams that are open.
 */
export function servePortForwards(
  server: Server,
  localPortOf: (pod: string, port: number) => number | undefined,
): Set<unknown> {
  const sockets = new WebSocketServer({ server });
  sockets.on("connection", (stream, { url = "" }: IncomingMessage) => {
    const [, pod = "", digits] = /^\/portForward\/[^/]+\/([^/?]+).*port=(\d+)/.exec(url) ?? [];
    const port = Number(digits);
    const send = (channel: number, bytes: Buffer, done?: () => void) =>
      stream.send(Buffer.concat([Buffer.of(channel), bytes]), done);
    for (const channel of [0, 1]) send(channel, Buffer.of(port & 255, port >> 8));
    const fail = (why: string) => send(1, Buffer.from(`error forwarding port ${port}: ${why}`), () => stream.close());
    const localPort = localPortOf(pod, port);
    if (!localPort) return fail("connect: connection refused");
    const container = connect(localPort, "127.0.0.1");
    container.on("data", (chunk) => send(0, chunk, () => container.resume()) ?? container.pause());
    container.on("error", ({ message }) => fail(message)).on("end", () => stream.close());
    container.on("drain", () => stream.resume());
    stream.on("message", (message: Buffer) => container.write(message.subarray(1)) || stream.pause());
    stream.on("error", () => {}).on("close", () => container.end());
  });
  return sockets.clients;
}

/** Asks the socket for a target as an API server does. It throws the status line of a refusal. */
export async function connectThrough(path: string, target: string): Promise<Socket> {
  const createConnection = () => connect({ path, allowHalfOpen: true });
  const asking = request({ createConnection, method: "CONNECT", path: target }).end();
  const [{ statusCode, statusMessage }, socket, early] = await once(asking, "connect");
  socket.on("error", () => {}).unshift(early);
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`${statusCode} ${statusMessage}`);
}
