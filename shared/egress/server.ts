import { createServer, type IncomingMessage, type Server } from "node:http";
import type { Socket } from "node:net";
import { linkedAbort, pause } from "../async/mod.ts";
import type { Bus } from "../bus/mod.ts";
import { type Logger, messageOf } from "../diagnostics/mod.ts";
import type { KubeClient } from "../kube/mod.ts";
import { Rejection } from "../kubelet/rejection.ts";
import { HostUnreachable } from "../kubelet/tenant/open-call.ts";
import type { LinkConfig } from "../policy/mod.ts";
import { Caller } from "./caller.ts";
import { openPortForward } from "./open-port-forward.ts";
import { Router } from "./router.ts";
import { listenOnSocket, type SocketFile } from "./socket-file.ts";
import { parseTarget } from "./target.ts";
import { tunnel, type Upstreams } from "./tunnel.ts";

export interface EgressOptions {
  socket: string;
  tenant: KubeClient;
  bus: Bus;
  /** All the tenant's links, in whichever shard, as they are now. */
  links(): LinkConfig[];
  log: Logger;
}

const RETRY_MS = 1000;
/** An API server dials a broken webhook for every request that it covers. */
const REPEATED_WARNING_MS = 60_000;

/** Serves the socket until the signal aborts. While another replica has it, this one stands by and watches nothing. */
export async function runEgressServer(options: EgressOptions, signal: AbortSignal): Promise<void> {
  const { socket, log } = options;
  const warn = eachOnceInAWhile((problem) => log.warn(`the egress socket: ${problem}`));
  let reported = "";
  while (!signal.aborted) {
    const server = createServer((_, response) => response.writeHead(405, { allow: "CONNECT" }).end());
    const file = await listenOnSocket(server, socket).catch(messageOf);
    if (typeof file === "string") {
      if (file !== reported) log.warn(`the egress socket cannot listen, and keeps trying: ${file}`);
      reported = file;
      await pause(RETRY_MS, signal);
    } else {
      reported = "";
      log.info(`the egress socket listens on ${socket}`);
      await serve(server, file, { ...options, warn }, signal);
    }
  }
}

/** Resolves when the signal aborts, or the socket's file is no longer this server's. */
async function serve(
  server: Server,
  file: SocketFile,
  { tenant, bus, links, warn }: EgressOptions & Pick<Upstreams, "warn">,
  signal: AbortSignal,
): Promise<void> {
  const serving = linkedAbort(signal);
  const router = new Router(tenant, links, warn);
  const open: Upstreams["open"] = (backend, timeouts) =>
    openPortForward(bus, backend, timeouts).catch((error) => {
      if (error instanceof HostUnreachable) router.balancer.avoid(backend.link);
      throw error;
    });
  const sockets = new Set<Socket>();

  const connect = async (caller: Caller, authority: string): Promise<void> => {
    const target = parseTarget(authority);
    if (!target) throw new Rejection(400, "the target must be HOST:PORT");
    await tunnel(caller, target, await router.route(target, serving.signal), { open, warn });
  };
  server.on("error", ({ message }) => warn(message));
  server.on("connection", (socket: Socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  server.on("connect", ({ url = "" }: IncomingMessage, socket: Socket, early: Buffer) => {
    socket.unshift(early);
    const caller = new Caller(socket);
    connect(caller, url).catch((error) => {
      caller.refuse(error instanceof Rejection ? error.status : 502, messageOf(error));
    });
  });

  const watching = router.run(serving.signal);
  try {
    while (!signal.aborted && file.isInPlace()) await pause(RETRY_MS, signal);
  } finally {
    serving.abort();
    for (const socket of sockets) socket.destroy();
    file.close();
    await watching;
  }
}

function eachOnceInAWhile(say: (problem: string) => void): (problem: string) => void {
  const recent = new Set<string>();
  return (problem) => {
    if (recent.has(problem)) return;
    recent.add(problem);
    setTimeout(() => recent.delete(problem), REPEATED_WARNING_MS).unref();
    say(problem);
  };
}
