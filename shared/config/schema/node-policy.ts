import * as z from "zod";
import {
  checkLabelKey,
  checkLabelValue,
  isDnsSubdomain,
  parseSelector,
  parseTaint,
  type Taint,
} from "../../k8s/mod.ts";
import { checkKeyPattern, type NodePolicy } from "../../policy/mod.ts";
import { attempt, parsed } from "./scalars.ts";

export const nodePolicySchema: z.ZodType<NodePolicy> = z.strictObject({
  selector: parsed(parseSelector)
    .optional()
    .describe("The host nodes to lend, in kubectl's syntax. Default: the workers, or else all nodes."),
  name: parsed(checkMirrorName).prefault("{node}").describe("The mirrors' name, with {node} for the host node's."),
  labels: z
    .record(parsed(checkOwnLabelKey), parsed(checkLabelValue).prefault(""))
    .prefault({})
    .describe("Added to the mirrors."),
  dropLabels: z
    .array(parsed(checkKeyPattern))
    .optional()
    .describe("The host's labels that mirrors do not get, with * for any text."),
  taints: z
    .array(parsed(parseTaint))
    .transform(attempt(checkDistinct))
    .optional()
    .describe("Added to the mirrors, as key[=value]:effect. Default: an opt-in taint, if the tenant has nodes."),
  onHostLoss: z
    .enum(["evict", "hold"])
    .default("evict")
    .describe("Whether the pods of a lost host are moved, or left where they are."),
});

function checkMirrorName(name: string): string {
  if (name.split("{node}").length !== 2) throw new Error(`${JSON.stringify(name)} must hold {node} exactly once`);
  if (isDnsSubdomain(name.replace("{node}", "node"))) return name;
  throw new Error(
    `${JSON.stringify(name)} gives no valid node name: expected lower-case letters, digits, "-", ".", {node}, {host} and {tenant}`,
  );
}

function checkOwnLabelKey(key: string): string {
  if (key.startsWith("podferry.dev/")) throw new Error("labels under podferry.dev/ are podferry's own");
  return checkLabelKey(key);
}

function checkDistinct(taints: Taint[]): Taint[] {
  const seen = new Set<string>();
  for (const { key, effect } of taints) {
    const identity = `${key}:${effect}`;
    if (seen.has(identity)) throw new Error(`a node takes one taint for each key and effect, but ${identity} has two`);
    seen.add(identity);
  }
  return taints;
}
