import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { inject } from "vitest";
import { importArgs, packImage } from "../../infra/lab/mod.ts";
import { findProgram, runToEnd, unpackDebs } from "../../infra/programs/mod.ts";

/** Makes an image of Debian's packages and their libraries in the folder, and gives it to the real node. */
export async function loadDebianImage(folder: string, name: string, packages: string[]): Promise<void> {
  const { pid, busybox } = inject("realLab");
  const root = join(folder, "root");
  const scratch = join(folder, "packages");
  mkdirSync(scratch, { recursive: true });
  await unpackDebs(packages, root, { scratch, progress: console.error, takesLibrary: () => true });
  // Newer releases keep everything under /usr, but their programs still look for the loader here.
  for (const each of ["lib", "lib64"]) {
    if (!existsSync(join(root, each))) symlinkSync(`usr/${each}`, join(root, each));
  }
  const archive = await packImage(folder, { name }, busybox);
  await runToEnd("nsenter", ["--mount", "--target", pid, await findProgram("ctr"), ...importArgs(archive)]);
}
