import { checkLabelKey, checkLabelValue } from "./name-syntax.ts";
import type { Labels } from "./objects.ts";

export interface Requirement {
  key: string;
  operator: "In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt";
  values: string[];
}

/** Requirements that must all hold, so an empty selector selects everything. */
export type Selector = Requirement[];

/** A selector as an object's spec has it. A node selector term's requirements have the form of its expressions. */
export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
}

const PRESENCE = /^(!\s*)?([^\s!=<>(),]+)$/;
const COMPARISON = /^([^\s!=<>(),]+)\s*(==|!=|=|<|>)\s*([^\s!=<>(),]*)$/;
const MEMBERSHIP = /^([^\s!=<>(),]+)\s+(in|notin)\s*\(([^()]*)\)$/;

/** Reads what `kubectl --selector` takes. */
export function parseSelector(text: string): Selector {
  return text.trim() === "" ? [] : splitTerms(text).map((term) => parseRequirement(term.trim()));
}

export function matchesSelector(selector: Selector, labels: Labels | undefined): boolean {
  return selector.every((requirement) =>
    holds(requirement, labels && Object.hasOwn(labels, requirement.key) ? labels[requirement.key] : undefined),
  );
}

export function matchesLabelSelector(
  { matchLabels = {}, matchExpressions = [] }: LabelSelector,
  labels: Labels | undefined,
): boolean {
  const selector: Selector = [
    ...Object.entries(matchLabels).map(([key, value]): Requirement => ({ key, operator: "In", values: [value] })),
    ...matchExpressions.map(({ key, operator, values = [] }) => ({ key, operator, values }) as Requirement),
  ];
  return matchesSelector(selector, labels);
}

export function formatSelector(selector: Selector): string {
  return selector.map(formatRequirement).join(",");
}

/** Splits at the commas that are outside parentheses. */
function splitTerms(text: string): string[] {
  const terms = [""];
  let inSet = false;
  for (const character of text) {
    if (character === "(" || character === ")") inSet = character === "(";
    if (character === "," && !inSet) terms.push("");
    else terms[terms.length - 1] += character;
  }
  return terms;
}

function parseRequirement(term: string): Requirement {
  const [, negation, name] = PRESENCE.exec(term) ?? [];
  if (name) return { key: checkLabelKey(name), operator: negation ? "DoesNotExist" : "Exists", values: [] };

  const [, key, sign, operand = ""] = COMPARISON.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
  if (!key) {
    throw new Error(
      `${JSON.stringify(term)} is not a selector term: expected key, !key, key=value, key!=value, key in (a, b), key notin (a, b), key>1 or key<1`,
    );
  }
  checkLabelKey(key);
  const values = operand.split(",").map((value) => checkLabelValue(value.trim()));
  if (sign === "<" || sign === ">") {
    if (integerOf(operand) === undefined) throw new Error(`"${term}" must compare with a whole number`);
    return { key, operator: sign === "<" ? "Lt" : "Gt", values };
  }
  return { key, operator: sign === "!=" || sign === "notin" ? "NotIn" : "In", values };
}

function holds({ operator, values }: Requirement, value: string | undefined): boolean {
  if (value === undefined) return operator === "DoesNotExist" || operator === "NotIn";
  switch (operator) {
    case "Exists":
      return true;
    case "DoesNotExist":
      return false;
    case "In":
      return values.includes(value);
    case "NotIn":
      return !values.includes(value);
    case "Gt":
    case "Lt": {
      const actual = integerOf(value);
      const bound = integerOf(values[0] ?? "");
      if (actual === undefined || bound === undefined) return false;
      return operator === "Gt" ? actual > bound : actual < bound;
    }
  }
}

/** Kubernetes compares labels as 64-bit integers. A label's value cannot carry a sign. */
function integerOf(text: string): bigint | undefined {
  return /^\d+$/.test(text) && BigInt(text) < 2n ** 63n ? BigInt(text) : undefined;
}

function formatRequirement({ key, operator, values }: Requirement): string {
  switch (operator) {
    case "Exists":
      return key;
    case "DoesNotExist":
      return `!${key}`;
    case "In":
      return values.length === 1 ? `${key}=${values[0]}` : `${key} in (${values.join(",")})`;
    case "NotIn":
      return values.length === 1 ? `${key}!=${values[0]}` : `${key} notin (${values.join(",")})`;
    case "Gt":
      return `${key}>${values[0]}`;
    case "Lt":
      return `${key}<${values[0]}`;
  }
}

/** Labels that the selector selects. */
export function labelsFor(selector: Selector = []): Labels {
  const wanted = selector.filter(({ operator }) => operator === "In" || operator === "Exists");
  return Object.fromEntries(wanted.map(({ key, values }) => [key, values[0] ?? ""]));
}
