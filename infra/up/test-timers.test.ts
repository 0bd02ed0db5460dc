import { afterEach, expect, test } from "vitest";
import { UsageError } from "../../shared/diagnostics/mod.ts";
import { shortenTimers, TIMERS } from "../../shared/policy/mod.ts";
import { shortenTimersBy } from "./test-timers.ts";

afterEach(() => shortenTimers({}));

test("without the variable, the derived timers are those that the docs promise", () => {
  shortenTimersBy({});
  expect(TIMERS).toMatchObject({ leaderKeyTrustMs: 4500, resignMs: 15_000, peerSilenceMs: 12_000, probeMs: 3000 });
});

test("a timer takes those that follow it along, and no others", () => {
  shortenTimersBy({ PODFERRY_TEST_TIMERS: '{"leaderKeyLifeMs":1000,"tombstoneLifeMs":4000}' });
  expect(TIMERS).toMatchObject({ leaderKeyTrustMs: 900, unreadConsumerLifeMs: 2000, heartbeatMs: 2000 });
});

test.each([
  ["heartbeatMs=500", 'it must be a JSON object such as {"heartbeatMs":500}, and is heartbeatMs=500'],
  ["null", "it must be a JSON object"],
  ['{"heartbeatMs":500', "it must be a JSON object"],
  ['{"heartbeat":500}', 'unknown timer "heartbeat"; did you mean "heartbeatMs"?'],
  ['{"heartbeatMs":500,"leaderKeyTrustMs":500}', "leaderKeyTrustMs follows another timer"],
  ['{"heartbeatMs":"500"}', 'heartbeatMs must be a whole number from 1 to 2000, and is "500"'],
  ['{"heartbeatMs":0}', "from 1 to 2000, and is 0"],
  ['{"heartbeatMs":2001}', "from 1 to 2000, and is 2001"],
])("%s is refused, and changes nothing", (text, problem) => {
  const shorten = () => shortenTimersBy({ PODFERRY_TEST_TIMERS: text });
  expect(shorten).toThrow(UsageError);
  expect(shorten).toThrow(problem);
  expect(TIMERS.heartbeatMs).toBe(2000);
});
