import { expect, test } from "vitest";
import { Random } from "../../test/simulation/random.ts";
import { checkHostnamePattern, hostnamePatternsOverlap, isHostnameWithin } from "./hostnames.ts";

test.for([
  ["*.dev.example", "shop.dev.example", true],
  ["*.dev.example", "a.b.dev.example", true],
  ["*.dev.example", "*.dev.example", true],
  ["*.dev.example", "*.shop.dev.example", true],
  ["shop.example", "shop.example", true],
  ["*.dev.example", "dev.example", false],
  ["*.dev.example", "shop.notdev.example", false],
  ["*.dev.example", "shop.dev.example.org", false],
  ["*.dev.example", "*.example", false],
  ["*.dev.example", ".dev.example", false],
  ["*.dev.example", "shop.dev.example.", false],
  ["*.dev.example", "Shop.dev.example", false],
  ["*.dev.example", "a*.dev.example", false],
  ["*.dev.example", "vip.example,a.dev.example", false],
  ["*.dev.example", "vip.example\0.dev.example", false],
  ["*.dev.example", `${"a.".repeat(125)}dev.example`, false],
  ["shop.example", "a.shop.example", false],
  ["shop.example", "*.example", false],
  ["shop.example", "", false],
] as const)("%s covers %j: %s", ([pattern, name, isWithin]) => {
  expect(isHostnameWithin([pattern], name)).toBe(isWithin);
});

test.for(["", "*", "*.", "a.*.example", "**.example", "*example", "Dev.example", "dev.example."])(
  "%j is no pattern",
  (text) => {
    expect(() => checkHostnamePattern(text)).toThrow("is not a hostname pattern");
  },
);

// One label ends another, so that comparing texts in place of labels would show.
const LABELS = ["a", "b", "ab"];

function namesOf(length: number): string[] {
  return length === 1 ? LABELS : namesOf(length - 1).flatMap((rest) => LABELS.map((label) => `${label}.${rest}`));
}

/** The names of up to four labels that a pattern stands for, by the rule's own words. */
function expansionOf(pattern: string): string[] {
  const expression = new RegExp(`^${pattern.replaceAll(".", "\\.").replace("*", "[a-z]+(\\.[a-z]+)*")}$`);
  return [1, 2, 3, 4].flatMap(namesOf).filter((name) => expression.test(name));
}

test("patterns cover and overlap as the sets of names that they stand for do", () => {
  const random = new Random(14);
  const anyPattern = (): string => random.pick(["", "*."]) + random.pick(namesOf(1 + random.below(3)));
  for (let round = 0; round < 1000; round++) {
    const one = anyPattern();
    const other = anyPattern();
    const ofOne = new Set(expansionOf(one));
    const shared = expansionOf(other).map((name) => ofOne.has(name));
    expect(isHostnameWithin([one], other), `${one} covers ${other}`).toBe(shared.every(Boolean));
    expect(hostnamePatternsOverlap(one, other), `${one} overlaps ${other}`).toBe(shared.some(Boolean));
  }
});
