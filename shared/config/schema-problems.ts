import * as z from "zod";
import { unknownWord } from "../diagnostics/spelling.ts";
import { isMapping, type Path } from "../k8s/mod.ts";
import type { Problem } from "./problem.ts";

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a whole number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping",
  record: "a mapping",
};

/** zod's issues in the words of someone who writes YAML. Only a word from a fixed set is ever quoted. */
export function explainIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type":
      return mismatch(TYPE_NAMES[issue.expected] ?? issue.expected, issue.input);
    case "invalid_value": {
      const known = issue.values.map(String);
      if (typeof issue.input === "string") return unknownWord("value", issue.input, known);
      return mismatch(`one of ${known.join(", ")}`, issue.input);
    }
    case "unrecognized_keys": {
      const known = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
      // A line for each key, which `problemsOf` takes apart again.
      return issue.keys.map((key) => unknownKey(key, known)).join("\n");
    }
    case "too_small":
      return issue.origin === "number" ? `must be at least ${issue.minimum}` : "must not be empty";
    case "too_big":
      return `must be at most ${issue.maximum}`;
    default:
      return undefined;
  }
}

export function problemsOf(issues: z.core.$ZodIssue[], parent: Path = []): Problem[] {
  return issues.flatMap((issue) => {
    const path = [...parent, ...issue.path];
    switch (issue.code) {
      case "unrecognized_keys":
        return issue.message
          .split("\n")
          .map((message, index) => ({ path: [...path, issue.keys[index] ?? ""], message }));
      case "invalid_key":
        return problemsOf(issue.issues, path);
      case "invalid_union":
        return problemsOf(issue.errors.find(hasTheRightType) ?? issue.errors[0] ?? [], path);
      default:
        return [{ path, message: issue.message }];
    }
  });
}

function hasTheRightType(issues: z.core.$ZodIssue[]): boolean {
  return !issues.some(({ code, path }) => code === "invalid_type" && path.length === 0);
}

function unknownKey(key: string, known: string[]): string {
  if (key.endsWith(")")) return "unknown key; inside { }, a selector with a comma must be in quotes";
  // `token:abc` is one word to YAML, and its second half may be a secret.
  if (/[:= ]/.test(key)) return 'unknown key; a key ends with a colon and a space, as in "key: value"';
  return unknownWord("key", key, known);
}

function mismatch(expected: string, input: unknown): string {
  if (input === undefined) return `is missing: expected ${expected}`;
  if (Array.isArray(input)) return `expected ${expected}, not a list`;
  if (!isMapping(input)) return `expected ${expected}`;
  return `expected ${expected}, not a mapping${expected === "text" ? '; quote a value that starts with "{" or holds ": "' : ""}`;
}
