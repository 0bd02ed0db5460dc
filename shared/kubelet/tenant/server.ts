import { type EventEmitter, once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer, type Server } from "node:https";
import type { Socket } from "node:net";
import { pause } from "../../async/mod.ts";
import type { Bus } from "../../bus/mod.ts";
import type { KubeletConfig } from "../../config/mod.ts";
import { type Logger, messageOf } from "../../diagnostics/mod.ts";
import type { KubeClient } from "../../kube/mod.ts";
import type { LinkConfig } from "../../policy/mod.ts";
import { MAX_REQUEST_BYTES, TOO_LONG } from "../protocol.ts";
import { Rejection } from "../rejection.ts";
import { Dispatcher, type Granted } from "./dispatcher.ts";
import { refuseOnSocket, sendBody, sendFailure, sendUpgrade } from "./replies.ts";
import { TlsSettings } from "./tls-settings.ts";

export interface KubeletServerOptions {
  config: KubeletConfig;
  tenant: KubeClient;
  bus: Bus;
  /** All the tenant's links, in whichever shard, as they are now. */
  links(): LinkConfig[];
  log: Logger;
}

const RETRY_MS = 1000;
const DRAIN_MS = 1000;
const SOCKET_OPTIONS = { keepAlive: true, keepAliveInitialDelay: 30_000, noDelay: true };

/** Answers for a tenant's mirrors as their kubelet, until the signal aborts. */
export async function runKubeletServer(options: KubeletServerOptions, signal: AbortSignal): Promise<void> {
  const { config, tenant, bus, links, log } = options;
  const tls = new TlsSettings(tenant, config, log);
  await tls.load();
  // A caller without a certificate may have a token, and one with neither is owed a 401.
  const server = createServer({
    ...tls.current,
    ...SOCKET_OPTIONS,
    requestCert: true,
    rejectUnauthorized: false,
    maxHeaderSize: MAX_REQUEST_BYTES,
  });
  const dispatcher = new Dispatcher(tenant, bus, links);
  const answers = new Set<Granted["body"]>();

  const dispatch = async (request: IncomingMessage, caller: EventEmitter): Promise<Granted> => {
    const gone = new AbortController();
    caller.once("close", () => gone.abort());
    const granted = await dispatcher.dispatch(request, gone.signal);
    const { body } = granted;
    if (!body.destroyed) {
      answers.add(body);
      body.once("close", () => answers.delete(body));
    }
    return granted;
  };
  server.on("request", (request: IncomingMessage, response: ServerResponse) => {
    dispatch(request, response).then(
      (granted) => sendBody(response, granted),
      (error) => sendFailure(response, error),
    );
  });
  server.on("upgrade", (request: IncomingMessage, socket: Socket, early: Buffer) => {
    socket.on("error", () => {}).unshift(early);
    dispatch(request, socket)
      .then((granted) => sendUpgrade(socket, granted))
      .catch((error) => refuseOnSocket(socket, error));
  });
  server.on("clientError", (error: NodeJS.ErrnoException, socket: Socket) => {
    // After a request is refused as too long, each further chunk of it raises the same error again.
    if (socket.writableEnded && error.code === "HPE_HEADER_OVERFLOW") return;
    if (error.code === "HPE_HEADER_OVERFLOW") refuseOnSocket(socket, new Rejection(431, TOO_LONG));
    else socket.destroy();
  });

  try {
    await listen(server, options, signal);
    await tls.follow((settings) => server.setSecureContext(settings), signal);
  } finally {
    const closed = once(server.close(), "close");
    for (const body of answers) body.destroy(new Error(`podferry on ${tenant.name} is stopping`));
    await Promise.race([closed, pause(DRAIN_MS, new AbortController().signal)]);
    server.closeAllConnections();
  }
}

/**
 * Listens, and keeps trying while the port is taken. Another replica on the same machine may hold it, and this one then
 * stands by.
 */
async function listen(server: Server, { config, log }: KubeletServerOptions, signal: AbortSignal): Promise<void> {
  const { host, port } = config.listen;
  let reported = "";
  while (!signal.aborted) {
    try {
      await once(server.listen(port, host), "listening");
      server.on("error", (error) => log.warn(`the kubelet API: ${error.message}`));
      log.info(`the kubelet API listens on ${host}:${port}`);
      return;
    } catch (error) {
      const problem = `the kubelet API cannot listen, and keeps trying: ${messageOf(error)}`;
      if (problem !== reported) log.warn(`${problem}. Unless another replica has that port, change kubelet.listen`);
      reported = problem;
    }
    await pause(RETRY_MS, signal);
  }
}
