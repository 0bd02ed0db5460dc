// Checks the source under the current folder against the import rules. Tests may import what they like.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { brokenRules } from "./import-rules.mjs";

const files = ["functions", "shared", "infra"]
  .filter((layer) => existsSync(layer))
  .flatMap((layer) => readdirSync(layer, { recursive: true }).map((path) => `${layer}/${path}`))
  .filter((file) => /\.(ts|mjs)$/.test(file) && !file.endsWith(".test.ts"));
const problems = files.flatMap((file) => brokenRules(file, readFileSync(file, "utf8")));
if (files.length === 0) problems.push("found no source: run this from the repository's top");

console.error(problems.join("\n") || `${files.length} files keep the import rules.`);
process.exitCode = problems.length > 0 ? 1 : 0;
