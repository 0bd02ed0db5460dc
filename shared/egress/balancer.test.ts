import { expect, onTestFinished, test, vi } from "vitest";
import { Balancer } from "./balancer.ts";

test("backends take turns, and a lost host's come last for a while", () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const backends = Object.entries({ a: "east", b: "east", c: "west" }).map(([name, host]) => ({
    name,
    link: { host },
  }));
  const service = {};
  const balancer = new Balancer();
  const next = () =>
    balancer
      .order(service, backends)
      .map(({ name }) => name)
      .join("");
  expect([next(), next(), next()]).toEqual(["abc", "bca", "cab"]);
  balancer.avoid({ host: "east" });
  expect([next(), next(), next()]).toEqual(["cba", "cab", "cba"]);
  vi.advanceTimersByTime(30_000);
  expect(next()).toBe("abc");
});
