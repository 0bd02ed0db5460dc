import type { Side } from "../../../shared/protocol/mod.ts";
import type { Milestone, Step } from "./timeline.ts";

export interface Hop {
  name: string;
  /** Whose time it is. */
  by: "tenant" | "podferry" | "host";
  milliseconds: number;
}

type Point = [Side, Milestone];

const HOPS: [name: string, by: Hop["by"], from: Point, to: Point][] = [
  ["scheduling", "tenant", ["tenant", "created"], ["tenant", "bound"]],
  ["forwarding", "podferry", ["tenant", "bound"], ["host", "created"]],
  ["placing", "host", ["host", "created"], ["host", "bound"]],
  ["starting", "host", ["host", "bound"], ["host", "ready"]],
  ["reporting Ready", "podferry", ["host", "ready"], ["tenant", "ready"]],
  ["reporting the end", "podferry", ["host", "finished"], ["tenant", "finished"]],
  ["forwarding the deletion", "podferry", ["tenant", "terminating"], ["host", "terminating"]],
  ["stopping", "host", ["host", "terminating"], ["host", "deleted"]],
  ["reporting the deletion", "podferry", ["host", "deleted"], ["tenant", "deleted"]],
];

/** The hops of which both ends were seen, one after the other. */
export function hopsOf(steps: Step[]): Hop[] {
  const stepAt = ([side, milestone]: Point) =>
    steps.find((step) => step.side === side && step.milestones.includes(milestone));
  return HOPS.flatMap(([name, by, ...ends]) => {
    const [from, to] = ends.map(stepAt);
    if (!from || !to || from === to || [from, to].some(({ what }) => what.includes("first seen"))) return [];
    const milliseconds = Date.parse(to.time) - Date.parse(from.time);
    return milliseconds >= 0 ? [{ name, by, milliseconds }] : [];
  });
}
