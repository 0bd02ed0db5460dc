import { unknownWord } from "../diagnostics/spelling.ts";
import { checkLabelKey, checkLabelValue } from "./name-syntax.ts";
import type { Taint, Toleration } from "./objects.ts";

export const TAINT_EFFECTS: readonly string[] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

/** Reads `key[=value]:effect`, as `kubectl taint` does. */
export function parseTaint(text: string): Taint {
  const { key, value, effect } = parseParts(text);
  if (!effect)
    throw new Error(`taint "${text}" has no effect: expected key[=value]:effect, as in "${text}:NoSchedule"`);
  return { key, ...(value && { value }), effect };
}

/** Reads `key[=value][:effect]`. Without a value it tolerates every value, and without an effect every effect. */
export function parseToleration(text: string): Toleration {
  const { key, value, effect } = parseParts(text);
  return {
    key,
    operator: value === undefined ? "Exists" : "Equal",
    ...(value && { value }),
    ...(effect && { effect }),
  };
}

export function tolerates(toleration: Toleration, taint: Taint): boolean {
  if (toleration.effect && toleration.effect !== taint.effect) return false;
  if (toleration.key && toleration.key !== taint.key) return false;
  const operator = toleration.operator || "Equal";
  return operator === "Exists" || (operator === "Equal" && (toleration.value ?? "") === (taint.value ?? ""));
}

function parseParts(text: string): { key: string; value?: string; effect?: string } {
  const [pair, effect] = cut(text.trim(), ":");
  const [key, value] = cut(pair, "=");
  checkLabelKey(key);
  checkLabelValue(value ?? "");
  if (effect !== undefined && !TAINT_EFFECTS.includes(effect)) {
    throw new Error(unknownWord("effect", effect, TAINT_EFFECTS));
  }
  return { key, value, effect };
}

function cut(text: string, separator: string): [before: string, after?: string] {
  const at = text.indexOf(separator);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + 1)];
}
