import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { CATALOG, controlPlane, type Package, type ProgramName } from "./catalog.ts";
import { install } from "./install.ts";
import { isProgram, onPath } from "./on-path.ts";
import { runToEnd } from "./run-to-end.ts";

type Progress = (line: string) => void;

// Debian keeps servers here, and leaves these folders off an ordinary user's PATH.
const SERVER_FOLDERS = ["/usr/local/sbin", "/usr/sbin"];
const VERSION_TIMEOUT_MS = 20_000;

const installing = new Map<string, Promise<void>>();

/** The path of a usable program: from PATH, else from the user's cache, into which it is installed if need be. */
export function findProgram(name: ProgramName, progress?: Progress, signal?: AbortSignal): Promise<string> {
  const holder = CATALOG.find(({ programs }: Package) => programs.includes(name));
  if (!holder) throw new Error(`podferry knows no program called ${name}`);
  return findInPackage(holder, name, progress, signal);
}

/** Like `findProgram`, for a program of the control plane in another release than the catalog's. */
export function findInRelease(
  version: string,
  name: ProgramName,
  progress?: Progress,
  signal?: AbortSignal,
): Promise<string> {
  return findInPackage(controlPlane(version), name, progress, signal);
}

export async function findInPackage(
  holder: Package,
  name: string,
  progress: Progress = () => {},
  signal?: AbortSignal,
): Promise<string> {
  const skipped: string[] = [];
  for (const file of holder.usable ? onPath(name, SERVER_FOLDERS) : []) {
    const flaw = await whyUnusable(file, holder);
    if (!flaw) return file;
    skipped.push(`Not using ${file}: ${flaw}`);
  }

  const folder = join(cacheFolder(), holder.id);
  const cached = join(folder, "bin", name);
  if (isProgram(cached)) return cached;

  for (const line of skipped) progress(line);
  const installed = installing.get(folder) ?? install(holder, folder, { progress, signal });
  installing.set(folder, installed);
  await installed.finally(() => installing.delete(folder));
  return cached;
}

function cacheFolder(): string {
  return resolve(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "podferry", "programs");
}

async function whyUnusable(file: string, { versionArgs = [], usable, title }: Package): Promise<string | undefined> {
  const output = await runToEnd(file, versionArgs, { signal: AbortSignal.timeout(VERSION_TIMEOUT_MS) }).catch(() => "");
  const version = /\d+\.\d+\.\d+/.exec(output)?.[0];
  if (!version) return "it does not tell its version";
  const fits = usable && rank(version) >= rank(usable.from) && rank(version) <= rank(usable.to ?? version);
  return fits ? undefined : `it is version ${version}, and podferry needs ${title}`;
}

/** Orders versions by their major and minor numbers. */
function rank(version: string): number {
  const [major = 0, minor = 0] = version.split(".").map(Number);
  return major * 1000 + minor;
}
