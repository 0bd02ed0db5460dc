import { type CloudEvent, eventProblem, type Lane, subjectOf } from "../protocol/mod.ts";

export function textOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString();
}

/** The event in a message, or why there is none. An event counts only in the lane and subject where it belongs. */
export function decodeEvent(lane: Lane, subject: string, bytes: Uint8Array): CloudEvent | string {
  let event: CloudEvent;
  try {
    event = JSON.parse(textOf(bytes));
  } catch {
    return "it is not JSON";
  }
  const problem = eventProblem(event);
  if (problem) return problem;
  if (event.source !== `/clusters/${lane.cluster}` || event.link !== lane.link) return "it is another stream's";
  return subjectOf(lane, event.data, event.data.metadata, event.shared) === subject ? event : "it is another object's";
}
