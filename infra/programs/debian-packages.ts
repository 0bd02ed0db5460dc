import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { runToEnd } from "./run-to-end.ts";
import type { Installation } from "./source.ts";

interface UnpackOptions extends Omit<Installation, "prefix"> {
  /** Which of the libraries that a package depends on are unpacked with it. */
  takesLibrary(name: string): boolean;
}

/** Unpacks packages into `root` without installing them, which needs no privilege and starts no service. */
export async function unpackDebs(names: string[], root: string, options: UnpackOptions): Promise<void> {
  const { scratch, signal, takesLibrary } = options;
  const wanted = new Set(names);
  const unpacked = new Set<string>();
  while (unpacked.size < wanted.size) {
    const missing = [...wanted].filter((name) => !unpacked.has(name));
    await downloadDebs(missing, options);
    for (const name of missing) {
      const file = (await readdir(scratch)).find((each) => each.startsWith(`${name}_`));
      if (!file) throw new Error(`apt-get downloaded no package for ${name}`);
      await runToEnd("dpkg-deb", ["--extract", join(scratch, file), root], { signal });
      unpacked.add(name);
      const libraries = await librariesOf(join(scratch, file));
      for (const library of libraries.filter(takesLibrary)) wanted.add(library);
    }
  }
}

/** The libraries that a package depends on. Of several alternatives, the first is taken. */
async function librariesOf(archive: string): Promise<string[]> {
  const depends = await runToEnd("dpkg-deb", ["--field", archive, "Depends"]);
  return depends.split(",").flatMap((entry) => /^lib[\w.+-]+/.exec(entry.trim())?.[0] ?? []);
}

/** Downloads these packages, without what they depend on, into the scratch folder. */
async function downloadDebs(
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
