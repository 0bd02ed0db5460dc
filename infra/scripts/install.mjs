// Runs `npm ci` unless node_modules already matches the lock file. It runs on a fresh clone, so it imports no package.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));

function readJson(...path) {
  return JSON.parse(readFileSync(join(root, ...path), "utf8"));
}

function isInstalled([folder, { version, optional }]) {
  if (folder === "" || optional) return true;
  return existsSync(join(root, folder, "package.json")) && readJson(folder, "package.json").version === version;
}

if (!Object.entries(readJson("package-lock.json").packages).every(isInstalled)) {
  console.error("Installing dependencies with npm ci");
  // The flags undo what a surrounding `npm install --global`, `--omit=dev` or `--dry-run` passes down.
  const inherited = ["--global=false", "--include=dev", "--dry-run=false"];
  const args = ["ci", "--ignore-scripts", "--no-audit", "--no-fund", ...inherited];
  const { status, error } = spawnSync("npm", args, { cwd: root, stdio: ["ignore", process.stderr, process.stderr] });
  if (error) console.error(`cannot run npm: ${error.message}`);
  process.exitCode = status ?? 1;
}
