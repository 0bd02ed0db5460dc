import { expect, test } from "vitest";
import { periodFrom } from "./time-flag.ts";

const NOW = Date.parse("2026-03-01T12:00:00Z");

test.for([
  ["90m", "10:30:00.000"],
  ["-1h", "11:00:00.000"],
  ["2026-03-01T03:00:00Z", "03:00:00.000"],
  ["2026-03-01t03:00:00.25z", "03:00:00.250"],
  ["2026-03-01 03:00:00+02:00", "01:00:00.000"],
])("%s is a time", ([since, clock]) => {
  expect(periodFrom({ since }, NOW).since?.toISOString()).toBe(`2026-03-01T${clock}Z`);
});

test.for(["10", "yesterday", "", "2026-03-01T03:00:00", "2026-02-30T03:00:00Z", "2026-13-01T03:00:00Z"])(
  "%j is refused",
  (since) => expect(() => periodFrom({ since }, NOW)).toThrow(/--since is .*10m.*RFC 3339/),
);

test("a period cannot end before it begins", () => {
  expect(() => periodFrom({ since: "1m", until: "2m" }, NOW)).toThrow("swap them");
});
