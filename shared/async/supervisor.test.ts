import { beforeEach, expect, test, vi } from "vitest";
import { SILENT } from "../../test/simulation/silent.ts";
import { pause, untilAborted } from "./signals.ts";
import { Supervisor } from "./supervisor.ts";

beforeEach(() => {
  vi.useFakeTimers();
  return () => vi.useRealTimers();
});

function setUp() {
  const life = new AbortController();
  const supervisor = new Supervisor(life.signal, SILENT);
  const steps = [];
  /** It takes 10 ms to stop. */
  const task = (name, spec) => ({
    name,
    spec,
    async run(signal) {
      steps.push(`start ${name} ${spec}`);
      await untilAborted(signal);
      await pause(10, new AbortController().signal);
      steps.push(`end ${name} ${spec}`);
    },
  });
  const after = async (milliseconds, tasks?) => {
    if (tasks) supervisor.run(tasks);
    await vi.advanceTimersByTimeAsync(milliseconds);
    return steps.splice(0);
  };
  return { life, supervisor, steps, task, after };
}

test("a task restarts only for a new spec, and never overlaps its last run", async () => {
  const { task, after } = setUp();
  expect(await after(20, [task("a", 1), task("b", 1)])).toEqual(["start a 1", "start b 1"]);
  expect(await after(5, [task("a", 1), task("b", 2)])).toEqual([]);
  expect(await after(20, [task("a", 1), task("b", 3)])).toEqual(["end b 1", "start b 3"]);
  expect(await after(5000, [task("b", 3)])).toEqual(["end a 1"]);
  expect(await after(20, [task("a", 1), task("b", 3)])).toEqual(["start a 1"]);
});

test("a task that throws starts again after a pause, unless it is no longer wanted", async () => {
  const { steps, after } = setUp();
  const run = async (signal) => {
    steps.push("start");
    signal.addEventListener("abort", () => steps.push("aborted"));
    throw new Error("broken");
  };
  expect(await after(999, [{ name: "a", run }])).toEqual(["start", "aborted"]);
  expect(await after(2)).toEqual(["start", "aborted"]);
  expect(await after(5000, [])).toEqual([]);
});

test("the supervisor's own signal ends every task, and none starts after it", async () => {
  const { life, supervisor, steps, task, after } = setUp();
  await after(20, [task("a", 1)]);
  void supervisor.ended().then(() => steps.push("ended"));
  life.abort();
  expect(await after(20, [task("a", 1), task("b", 1)])).toEqual(["end a 1", "ended"]);
});
