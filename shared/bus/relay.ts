// Request and reply between a link's two sides, for what must be live or must not be stored.
import { setTimeout as sleep } from "node:timers/promises";
import { backOff } from "../async/mod.ts";
import { messageOf } from "../diagnostics/mod.ts";
import { type Lane, REASON, Refusal, relaySubject } from "../protocol/mod.ts";
import type { Operation } from "../protocol/operations.ts";
import type { Bus, Message } from "./bus.ts";
import { textOf } from "./decode.ts";
import { BusUnavailable } from "./errors.ts";

export interface AskOptions {
  /** A frozen replica swallows its share of questions, so by default they are repeated. */
  attempts?: number;
  timeoutMs?: number;
}

/** Asks the site that writes the lane. */
export async function ask<Question, Answer>(
  bus: Bus,
  lane: Lane,
  operation: Operation<Question, Answer>,
  question: Question,
  { attempts = 5, timeoutMs = 2000 }: AskOptions = {},
): Promise<Answer> {
  for (let attempt = 1; ; attempt++) {
    try {
      const options = { timeoutMs: timeoutMs * attempt };
      const reply = await bus.request(relaySubject(lane, operation.name), JSON.stringify(question), options);
      return readAnswer(operation, reply);
    } catch (error) {
      if (!(error instanceof BusUnavailable) || attempt === attempts) throw error;
      await sleep(backOff(attempt, 50, 1000));
    }
  }
}

function readAnswer<Answer>({ name, answer: schema }: Operation<unknown, Answer>, reply: Message): Answer {
  const { error, reason, answer } = (parseJson(reply) ?? {}) as Record<string, unknown>;
  if (reason === REASON.tooLarge) throw new Refusal(reason, String(error));
  if (error !== undefined) throw new Error(String(error));
  const checked = schema.safeParse(answer);
  if (!checked.success) throw new Error(`the other side's answer to "${name}" is malformed`);
  return checked.data;
}

export interface AnswerOptions {
  signal: AbortSignal;
  onMalformed(subject: string, problem: string): void;
  /** For a leader: it hears every question, so that a frozen ex-leader takes none away, and answers while this holds. */
  onlyWhile?(): boolean;
}

/** Answers one operation until the signal aborts. Each question goes to one of the replicas that do. */
export function answer<Question, Answer>(
  bus: Bus,
  lane: Lane,
  operation: Operation<Question, Answer>,
  respond: (question: Question) => Promise<Answer> | Answer,
  { signal, onMalformed, onlyWhile }: AnswerOptions,
): void {
  const reply = async (message: Message): Promise<string> => {
    const question = operation.question.safeParse(parseJson(message));
    if (!question.success) {
      onMalformed(message.subject, "it is not a question that this podferry knows");
      throw new Error(`malformed "${operation.name}" question`);
    }
    const text = JSON.stringify({ answer: await respond(question.data) });
    const size = Buffer.byteLength(text);
    const limit = bus.server.maxPayload;
    if (size <= limit) return text;
    const error = `an object is too large for the bus: it takes ${size} bytes, and NATS carries ${limit}: raise its max_payload`;
    return JSON.stringify({ error, reason: REASON.tooLarge });
  };
  const onMessage = async (message: Message): Promise<void> => {
    if (onlyWhile && !onlyWhile()) return;
    const text = await reply(message).catch((error) => JSON.stringify({ error: messageOf(error) }));
    // A reply subject is the caller's choice, and must not turn an answer into a publish with this site's rights.
    if (message.reply && /^(_INBOX|_R_|_GR_)\./.test(message.reply)) bus.publish(message.reply, text);
  };
  if (signal.aborted) return;
  const unsubscribe = bus.subscribe(relaySubject(lane, operation.name), onMessage, onlyWhile ? undefined : "podferry");
  signal.addEventListener("abort", unsubscribe, { once: true });
}

/** A parser's error message would quote the text, which may hold a Secret. */
export function parseJson({ data }: Message): unknown {
  try {
    return JSON.parse(textOf(data));
  } catch {
    return undefined;
  }
}
