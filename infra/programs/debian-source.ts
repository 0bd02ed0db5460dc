import { mkdir, readdir, realpath, rename } from "node:fs/promises";
import { join } from "node:path";
import type { Package } from "./catalog.ts";
import { isProgram, onPath } from "./on-path.ts";
import { runToEnd } from "./run-to-end.ts";
import type { Installation, Source } from "./source.ts";

const PROGRAM_FOLDERS = ["usr/bin", "usr/sbin", "bin", "usr/lib/cni"];

/** Unpacks the package without installing it, which needs no root and starts no service. */
export function debianSource({ debian: name, programs }: Package): Source | undefined {
  const [dpkg] = onPath("dpkg-deb");
  if (!name || !dpkg || onPath("apt-get").length === 0) return undefined;
  return {
    name: "apt",
    async install(installation) {
      const { prefix, scratch, signal } = installation;
      await downloadDebs([name], installation);
      const archive = (await readdir(scratch)).find((file) => file.endsWith(".deb"));
      if (!archive) throw new Error(`apt-get downloaded no package for ${name}`);
      await runToEnd(dpkg, ["--extract", archive, "root"], { cwd: scratch, signal });
      await mkdir(join(prefix, "bin"), { recursive: true });
      for (const program of programs) {
        const file = PROGRAM_FOLDERS.map((folder) => join(scratch, "root", folder, program)).find(isProgram);
        if (file) await rename(await realpath(file), join(prefix, "bin", program));
      }
    },
  };
}

/** Downloads these packages, without what they depend on, into the scratch folder. */
export async function downloadDebs(
  names: string[],
  { scratch, progress, signal }: Omit<Installation, "prefix">,
): Promise<void> {
  const run = (...args: string[]) => runToEnd("apt-get", args, { cwd: scratch, signal });
  try {
    await run("download", ...names);
  } catch {
    signal?.throwIfAborted();
    // The system's package lists are missing or stale, and only root may update those.
    progress("  fetching apt's package lists");
    await mkdir(join(scratch, "lists/partial"), { recursive: true });
    const ownLists = ["-o", `Dir::State::Lists=${scratch}/lists`, "-o", `Dir::Cache=${scratch}`];
    // One broken repository fails the update; the download tells whether it mattered.
    await run(...ownLists, "update").catch(() => {});
    await run(...ownLists, "download", ...names);
  }
}
