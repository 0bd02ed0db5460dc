import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { inject } from "vitest";
import { importArgs, packImage } from "../../infra/lab/mod.ts";
import { downloadDebs, findProgram, runToEnd } from "../../infra/programs/mod.ts";

export const REDIS_IMAGE = "podferry.test/redis:debian";

/** Makes an image of Debian's Redis in the folder, and gives it to the real node. */
export async function loadRedisImage(folder: string): Promise<void> {
  const { pid, busybox } = inject("realLab");
  const root = join(folder, "root");
  await unpackWithLibraries(["redis-server", "redis-tools"], folder, root);
  // Newer releases keep everything under /usr, but their programs still look for the loader here.
  for (const name of ["lib", "lib64"]) {
    if (!existsSync(join(root, name))) symlinkSync(`usr/${name}`, join(root, name));
  }
  const archive = await packImage(folder, { name: REDIS_IMAGE, command: ["redis-server"] }, busybox);
  await runToEnd("nsenter", ["--mount", "--target", pid, await findProgram("ctr"), ...importArgs(archive)]);
}

async function unpackWithLibraries(packages: string[], folder: string, root: string): Promise<void> {
  const scratch = join(folder, "packages");
  mkdirSync(scratch, { recursive: true });
  const wanted = new Set(packages);
  const unpacked = new Set<string>();
  while (unpacked.size < wanted.size) {
    const missing = [...wanted].filter((name) => !unpacked.has(name));
    await downloadDebs(missing, { scratch, progress: console.error });
    for (const name of missing) {
      const file = readdirSync(scratch).find((each) => each.startsWith(`${name}_`));
      if (!file) throw new Error(`apt-get downloaded no package for ${name}`);
      await runToEnd("dpkg-deb", ["--extract", join(scratch, file), root]);
      unpacked.add(name);
      for (const library of await librariesOf(join(scratch, file))) wanted.add(library);
    }
  }
}

/** The libraries that a package depends on. Of several alternatives, the first is taken. */
async function librariesOf(archive: string): Promise<string[]> {
  const depends = await runToEnd("dpkg-deb", ["--field", archive, "Depends"]);
  return depends.split(",").flatMap((entry) => /^lib[\w.+-]+/.exec(entry.trim())?.[0] ?? []);
}
