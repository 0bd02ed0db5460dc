import type { Link } from "podferry";
import {
  LEAST_PLACEHOLDER_PRIORITY,
  mirrorName,
  type NodeAnswer,
  type NodeRequest,
  type Placeholder,
  TIMERS,
} from "podferry/policy";
import { type Design, designFor } from "./placeholder.ts";

export type Reply = Pick<NodeAnswer, "state" | "message" | "retryAt" | "failures">;

/** What to do for one request, in this order. */
export interface Step {
  /** The answer from now on. Unset: it stays as it is. */
  reply?: Reply;
  deletes?: true;
  /** The request has ended, and its answer goes. */
  ends?: true;
  /** The placeholder to make, if the request has a place. */
  creates?: Design;
  againAt?: number;
}

export interface Situation {
  request?: NodeRequest;
  answer?: NodeAnswer;
  placeholder?: Placeholder;
  now: number;
}

/** What to do for one NodeRequest, given its last answer and its placeholder. It is pure. */
export function nextStep({ request, answer, placeholder, now }: Situation, link: Link): Step {
  const { host } = link;
  const deletes = placeholder && !placeholder.isTerminating ? true : undefined;
  const since = (state: Reply["state"]): number => (answer?.state === state ? Date.parse(answer.since) : now);
  if (!request) return { deletes, ends: true };
  if (request.boundTo) {
    if (!placeholder) return { ends: true };
    // pod-forward deletes it when the host pod is due. Unless it holds the pod's very node, it only holds its quota.
    const holdsItsNode = placeholder.node !== undefined && mirrorName(link, placeholder.node) === request.boundTo;
    const againAt = since("Bound") + (holdsItsNode ? TIMERS.placedPlaceholderMs : TIMERS.boundPlaceholderMs);
    return now < againAt ? { reply: { state: "Bound", message: "the pod is bound" }, againAt } : { deletes };
  }
  const design = designFor(request, link);
  if ("whyNot" in design) {
    return { deletes, reply: { state: "Unsuited", message: `${host} is not asked for a node: ${design.whyNot}` } };
  }

  const failures = answer?.failures;
  if (answer?.retryAt) {
    const againAt = Date.parse(answer.retryAt);
    // The list may still show a placeholder that was deleted for having no effect.
    if (answer.state === "NoEffect" && now < againAt) return { deletes, againAt };
    if (!placeholder && now < againAt) return { againAt };
    if (!placeholder) return { reply: { state: answer.state, message: answer.message, failures } };
  }
  if (!placeholder) {
    if (answer?.state !== "Pending" && answer?.state !== "Placed") return { creates: design };
    // The host pod that it has made way for must be first.
    const againAt = now + TIMERS.displacedPlaceholderMs;
    const retryAt = new Date(againAt).toISOString();
    return { reply: { state: "Displaced", message: "its placeholder was deleted", retryAt, failures }, againAt };
  }
  if (placeholder.isTerminating) return {};
  if (placeholder.version !== design.version && !placeholder.node) return { deletes };
  if (placeholder.isFinished) return noEffect(`its placeholder on ${host} has ended`, failures, now);
  if (!placeholder.node) return { reply: { state: "Pending", message: asking(placeholder, host), failures } };

  const againAt = since("Placed") + TIMERS.placedPlaceholderMs;
  const cause = `${host} had room for the pod, and the pod was not scheduled there: see its FailedScheduling Events`;
  if (now >= againAt) return noEffect(cause, failures, now);
  return {
    reply: { state: "Placed", message: `${host} was asked for a node, and has room for the pod`, failures },
    againAt,
  };
}

function asking({ priority = 0 }: Placeholder, host: string): string {
  const asked = `${host} is asked for a node: a placeholder is pending there, for its autoscaler to see`;
  if (priority >= LEAST_PLACEHOLDER_PRIORITY) return asked;
  return (
    `${asked}. Its priority is ${priority}, which cluster-autoscaler ignores: ask ${host}'s owner to put a class ` +
    `of at least ${LEAST_PLACEHOLDER_PRIORITY} in pods.priorityClasses`
  );
}

function noEffect(cause: string, earlier = 0, now: number): Step {
  const againAt = now + Math.min(TIMERS.firstPlaceholderRetryMs * 2 ** earlier, TIMERS.longestPlaceholderRetryMs);
  const message = `${cause}. The host is asked again later`;
  const retryAt = new Date(againAt).toISOString();
  return { reply: { state: "NoEffect", message, retryAt, failures: earlier + 1 }, deletes: true, againAt };
}
