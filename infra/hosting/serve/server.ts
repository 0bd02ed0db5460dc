import { once } from "node:events";
import { createServer, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { untilAborted } from "../../../shared/async/signals.ts";
import { messageOf } from "../../../shared/diagnostics/mod.ts";
import type { Outcome, Trigger } from "../../../shared/sdk/contract.ts";
import { encodeHeader, fromHttp, HEADER, HttpError, type KeyedEvent } from "../http/binding.ts";

/** A function that is ready for events. */
export interface HostedFunction {
  /** Throws an `HttpError` unless a caller with this Authorization header may post events. */
  authenticate(authorization: string | undefined): Promise<void>;
  /** An `HttpError` that it throws is the answer, and any other is a 500. */
  dispatch(event: KeyedEvent, linkTriggers: Trigger[]): Promise<Outcome>;
  close(): Promise<void>;
}

export interface ServerOptions {
  port: number;
  ready(): Promise<HostedFunction>;
  signal: AbortSignal;
}

export interface EventServer {
  port: number;
  /** Resolves once the signal has aborted and every call under way is answered. */
  drained: Promise<void>;
}

type Answer = [status: number, headers?: OutgoingHttpHeaders, reason?: string];

/** The bus carries no larger event. */
const MOST_BYTES = 8 * 2 ** 20;
const PROBES = { alive: ["/healthz", "/_/health"], ready: ["/readyz", "/_/ready"] };
const EXTRA_HEADERS: Record<number, OutgoingHttpHeaders> = {
  401: { "www-authenticate": "Bearer" },
  405: { allow: "POST" },
};

/**
 * Takes CloudEvents on any path. A success has no body, which Knative's broker would take for a reply, and whatever
 * should come again has a status that it retries.
 */
export async function serveEvents(options: ServerOptions): Promise<EventServer> {
  const { port, signal } = options;
  const underWay = new Set<Promise<unknown>>();
  const server = createServer(async (request, response) => {
    const closed = new Promise((resolve) => response.once("close", resolve));
    const answering = answer(request, options).catch(refusal);
    const done: Promise<unknown> = Promise.all([answering, closed]).then(() => underWay.delete(done));
    underWay.add(done);
    const [status, headers, reason] = await answering;
    if (reason) response.setHeader("content-type", "text/plain; charset=utf-8");
    if (signal.aborted) response.setHeader("connection", "close");
    response.writeHead(status, headers).end(reason && `${reason}\n`);
  });
  // Longer than the proxies in front of it keep theirs, so that they never write to a connection as it closes.
  server.keepAliveTimeout = 120_000;
  await once(server.listen(port), "listening").catch((error) => {
    throw new Error(`cannot listen on port ${port} (${messageOf(error)}): choose a free one`);
  });
  const drain = async (): Promise<void> => {
    server.close();
    while (underWay.size > 0) await Promise.all(underWay);
  };
  return { port: (server.address() as AddressInfo).port, drained: untilAborted(signal).then(drain) };
}

async function answer(request: IncomingMessage, { ready, signal }: ServerOptions): Promise<Answer> {
  const { method, url = "", headers } = request;
  if (signal.aborted) throw new HttpError(503, "the function is stopping");
  // The cause is for the log, not for a caller who has shown no token.
  const loaded = (): Promise<HostedFunction> =>
    ready().catch(() => Promise.reject(new HttpError(503, "it cannot start")));
  if (method !== "POST") {
    const path = url.replace(/\?.*/, "");
    if (PROBES.ready.includes(path)) await loaded();
    else if (!PROBES.alive.includes(path)) throw new HttpError(405, "POST a CloudEvent, or GET /healthz");
    return [200, {}, "ok"];
  }
  const { authenticate, dispatch } = await loaded();
  await authenticate(headers.authorization);
  const event = fromHttp(headers, await readBody(request));
  const outcome = await dispatch(event, parseTriggers(headers[HEADER.linkTriggers]));
  if (!outcome) return [204];
  if ("againInMs" in outcome) return [204, { [HEADER.againInMs]: String(outcome.againInMs) }];
  const waitingFor = outcome.waitingFor.slice(0, 1000);
  const until = outcome.until && { [HEADER.until]: encodeHeader(JSON.stringify(outcome.until)) };
  return [409, { [HEADER.waitingFor]: encodeHeader(waitingFor), ...until }, `waiting for ${waitingFor}`];
}

function refusal(error: unknown): Answer {
  const status = error instanceof HttpError ? error.status : 500;
  return [status, EXTRA_HEADERS[status], messageOf(error)];
}

/** The rest of a body that is too large is read and dropped, or its sender would see a reset and not the reason. */
function readBody(request: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const tooLarge = (): void => reject(new HttpError(413, `an event may be at most ${MOST_BYTES / 2 ** 20} MiB`));
    if (Number(request.headers["content-length"]) > MOST_BYTES) return tooLarge();
    const pieces: Buffer[] = [];
    let size = 0;
    request.on("data", (piece: Buffer) => {
      size += piece.length;
      if (size > MOST_BYTES) tooLarge();
      else pieces.push(piece);
    });
    request.on("end", () => resolve(Buffer.concat(pieces).toString()));
    request.on("error", () => reject(new HttpError(400, "the body broke off")));
  });
}

function parseTriggers(header: string | string[] | undefined): Trigger[] {
  try {
    return JSON.parse(String(header ?? "[]")).map(({ side, apiVersion, kind }: Trigger) => ({
      side,
      apiVersion,
      kind,
    }));
  } catch {
    throw new HttpError(400, `${HEADER.linkTriggers} is not a JSON list of triggers`);
  }
}
