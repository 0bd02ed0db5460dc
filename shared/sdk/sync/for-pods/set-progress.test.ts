import fc from "fast-check";
import { expect, test } from "vitest";
import { Members } from "../../../policy/indexes/members.ts";
import { MOST_LISTED_CHANGES, type ObjectSet, SERVICE_SET } from "../../../protocol/mod.ts";
import { isDueWithSet, namesToLookAt, progressAfter } from "./set-progress.ts";

const setOf = ({ version, changes }: Partial<ObjectSet>): ObjectSet => ({
  ...SERVICE_SET,
  metadata: { name: "shop" },
  version,
  changes,
});
const changes = [
  { name: "a", after: "1" },
  { name: "b", after: "2" },
];
const done = (version: string, ...pending: string[]) => ({ version, basis: "same", pending });

test.each([
  ["one change behind", done("2"), ["b"]],
  ["two behind, with a copy that has failed", done("1", "c", "a"), ["c", "a", "b"]],
  ["up to date, with a copy that has failed", done("3", "c"), ["c"]],
  ["up to date, and woken all the same", done("3"), undefined],
  ["further behind than the set tells", done("0"), undefined],
  ["made under other settings", { ...done("2"), basis: "other" }, undefined],
  ["missing", undefined, undefined],
])("a receipt that is %s", (_what, progress, names) => {
  expect(namesToLookAt(setOf({ version: "3", changes }), progress, "same")).toEqual(names);
});

test("a set of an earlier release, or with a name that cannot exist, takes the whole namespace", () => {
  expect(namesToLookAt(setOf({ version: "3" }), done("2"), "same")).toBeUndefined();
  const forged = setOf({ version: "3", changes: [{ name: "../secrets/x", after: "2" }] });
  expect(namesToLookAt(forged, done("2"), "same")).toBeUndefined();
});

test.each([
  ["has changed since the receipt", "b", { version: "2", progress: done("2") }, true],
  ["has not", "a", { version: "2", progress: done("2") }, false],
  ["may have", "c", { version: "0", progress: done("0") }, true],
  ["has failed under a receipt that is up to date", "c", { version: "3", progress: done("3", "c") }, false],
  ["is under an up-to-date receipt of the first release", "b", { version: "3" }, false],
  ["has no receipt", "b", undefined, false],
])("whether a copy whose source %s is left to its namespace's key", (_what, name, receipt, isDue) => {
  expect(isDueWithSet(name, setOf({ version: "3", changes }), receipt, "same")).toBe(isDue);
});

test("a receipt lists few names", () => {
  const names = Array.from({ length: MOST_LISTED_CHANGES + 1 }, (_, index) => `web-${index}`);
  expect(progressAfter(setOf({ version: "3" }), "same", names)).toBeUndefined();
});

test("however many versions a host skips, it looks at every name that has changed since", () => {
  const step = fc.record({
    name: fc.constantFrom("a", "b", "c", "d"),
    exists: fc.boolean(),
    isListed: fc.nat(9).map(Boolean),
    isSeen: fc.nat(5).map((each) => each === 0),
  });
  let deltas = 0;
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: "max" }), (steps) => {
      const members = new Members();
      const now = new Map<string, string | undefined>();
      let copied = new Map(now);
      let progress: ReturnType<typeof progressAfter>;
      for (const [index, { name, exists, isListed, isSeen }] of steps.entries()) {
        now.set(name, exists ? String(index) : undefined);
        members.update(name, now.get(name), isListed);
        if (!isSeen) continue;
        const names = namesToLookAt(setOf(members), progress, "same");
        const differing = [...now.keys()].filter((each) => now.get(each) !== copied.get(each));
        if (names) deltas++;
        expect(names ?? differing).toEqual(expect.arrayContaining(differing));
        copied = new Map(now);
        progress = progressAfter(setOf(members), "same", []);
      }
    }),
    { seed: 16 },
  );
  expect(deltas).toBeGreaterThan(50);
});
