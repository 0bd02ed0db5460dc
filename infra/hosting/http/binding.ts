// CloudEvents' HTTP binding, and what podferry adds to it.
import type { IncomingHttpHeaders } from "node:http";
import { nestingProblem } from "../../../shared/k8s/mod.ts";
import { type CloudEvent, eventProblem } from "../../../shared/protocol/mod.ts";

/** An event, with the key that it wakes. Without one, the function's `keys` decide. */
export type KeyedEvent = CloudEvent & { podferrykey?: string };

export const HEADER = {
  /** On a 2xx answer: call again after this long. */
  againInMs: "podferry-again-in-ms",
  /** On a 409 answer: the call did not fail, but waits for this. */
  waitingFor: "podferry-waiting-for",
  /** Beside it: the object, as JSON, whose next change ends the wait. */
  until: "podferry-until",
  /** On a request: the triggers, as JSON, of the functions that want a link's copy of what this one emits. */
  linkTriggers: "podferry-link-triggers",
} as const;

/** A request that is not served. The message is the answer's body. */
export class HttpError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** The event in binary mode, whose body is the plain object. */
export function toHttp({ data, datacontenttype, ...attributes }: KeyedEvent): {
  headers: Record<string, string>;
  body: string;
} {
  const headers = Object.entries(attributes)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => [`ce-${name}`, encodeHeader(String(value))]);
  return {
    headers: { ...Object.fromEntries(headers), "content-type": datacontenttype ?? "application/json" },
    body: JSON.stringify(data),
  };
}

/** Reads an event in binary or structured mode, or throws an `HttpError` that says what is wrong with it. */
export function fromHttp(headers: IncomingHttpHeaders, body: string): KeyedEvent {
  const type = headers["content-type"]?.split(";")[0]?.trim().toLowerCase() ?? "application/json";
  if (type.startsWith("application/cloudevents-batch")) throw new HttpError(415, "send one event, not a batch");
  const isStructured = type.startsWith("application/cloudevents");
  if (!isStructured && headers["ce-specversion"] === undefined) {
    throw new HttpError(400, "not a CloudEvent: expected ce-* headers, or the type application/cloudevents+json");
  }
  if (!/[/+]json$/.test(type)) throw new HttpError(415, `expected JSON, not ${type}`);

  const sent = isStructured ? structured(body) : { ...attributesIn(headers), data: parseJson(body, "the body") };
  // A header has no type, and a broker on the way may have changed the mode.
  const { podferryformat, shared, podferrykey, link, ...rest } = sent as Record<string, unknown>;
  const event = {
    time: new Date().toISOString(),
    ...rest,
    datacontenttype: "application/json",
    ...(podferryformat !== undefined && { podferryformat: Number(podferryformat) }),
    ...(String(shared) === "true" && { shared: true }),
    ...(podferrykey !== undefined && { podferrykey: String(podferrykey) }),
    ...(link !== undefined && { link: String(link) }),
  };
  const problem = eventProblem(event) ?? nestingProblem(event);
  if (problem) throw new HttpError(400, `the event is refused: ${problem}`);
  return event as KeyedEvent;
}

function structured(body: string): object {
  const { data_base64: encoded, ...event } = Object(parseJson(body, "the body"));
  if (typeof encoded !== "string") return event;
  return { ...event, data: parseJson(Buffer.from(encoded, "base64").toString(), "data_base64") };
}

function attributesIn(headers: IncomingHttpHeaders): object {
  const attributes = Object.entries(headers).filter(([name]) => name.startsWith("ce-"));
  return Object.fromEntries(attributes.map(([name, value]) => [name.slice(3), decodeHeader(String(value))]));
}

function parseJson(text: string, what: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new HttpError(400, `${what} is not valid JSON`);
  }
}

export function encodeHeader(value: string): string {
  return value.replace(/[^!-~]+|["%]/g, (text) =>
    Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
}

/** Many senders do not encode at all, so a stray `%` stands for itself. */
export function decodeHeader(value: string): string {
  return value.replace(/(%[0-9a-f]{2})+/gi, (codes) => Buffer.from(codes.replaceAll("%", ""), "hex").toString());
}
