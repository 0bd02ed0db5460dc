import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf } from "../../shared/diagnostics/mod.ts";
import type { Package } from "./catalog.ts";
import { condaSource } from "./conda-source.ts";
import { debianSource } from "./debian-source.ts";
import { isProgram } from "./on-path.ts";
import { releaseSource } from "./release-source.ts";
import { scratchFolder } from "./scratch-folder.ts";
import type { Installation, Source } from "./source.ts";

type Watcher = Pick<Installation, "progress" | "signal">;

const PROGRESS_EVERY_MS = 10_000;

/** Installs a package as `folder`, from the first source that works. */
export async function install(wanted: Package, folder: string, watcher: Watcher): Promise<void> {
  const sources = [condaSource, debianSource, releaseSource].flatMap((offer) => offer(wanted) ?? []);
  const failures: string[] = [];
  for (const source of sources) {
    watcher.progress(`Installing ${wanted.title} from ${source.name} into ${folder}`);
    try {
      return await installFrom(source, wanted, folder, watcher);
    } catch (error) {
      watcher.signal?.throwIfAborted();
      failures.push(`  From ${source.name}: ${messageOf(error)}`);
    }
  }
  throw new Error([`cannot find or install ${wanted.title}.`, ...failures, advice(wanted)].join("\n"));
}

/** The package is assembled in a staging folder and moved by one rename, so nobody sees it half installed. */
async function installFrom(source: Source, wanted: Package, folder: string, watcher: Watcher): Promise<void> {
  const staging = scratchFolder(".installing-", dirname(folder));
  const started = performance.now();
  const seconds = () => Math.round((performance.now() - started) / 1000);
  const ticker = setInterval(() => watcher.progress(`  still installing (${seconds()} s)`), PROGRESS_EVERY_MS);
  try {
    const prefix = join(staging.path, "prefix");
    const scratch = join(staging.path, "scratch");
    await mkdir(scratch);
    await source.install({ prefix, scratch, ...watcher });
    if (!isComplete(wanted, prefix)) throw new Error(`the package does not hold ${wanted.programs.join(", ")}`);
    await rename(prefix, folder).catch(async () => {
      if (isComplete(wanted, folder)) return; // Another installer was faster.
      await rm(folder, { recursive: true, force: true });
      await rename(prefix, folder);
    });
    watcher.progress(`  installed in ${seconds()} s`);
  } finally {
    clearInterval(ticker);
    await staging.remove();
  }
}

function isComplete({ programs }: Package, prefix: string): boolean {
  return programs.every((program) => isProgram(join(prefix, "bin", program)));
}

function advice(wanted: Package): string {
  if (!wanted.usable && wanted.conda) return "It comes only from conda-forge, so this needs micromamba or conda.";
  if (!wanted.usable) return `It comes only from apt's package ${wanted.debian}, so this needs Debian or Ubuntu.`;
  const byHand = `Put ${wanted.programs.join(", ")} on PATH: see ${wanted.homepage}`;
  if (!wanted.conda || condaSource(wanted)) return byHand;
  return `${byHand}\nOr install micromamba or conda, and podferry takes the rest from conda-forge.`;
}
