import { cpSync } from "node:fs";
import { join } from "node:path";
import { inject } from "vitest";
import { importArgs, packImage } from "../../infra/lab/mod.ts";
import { findProgram, runToEnd } from "../../infra/programs/mod.ts";

export const NODE_IMAGE = "podferry.test/node:local";
/** It keeps its path in the image, since it may look for its libraries beside itself. */
export const NODE_PROGRAM = process.execPath;

/** Makes an image of the Node.js that runs the tests in the folder, and gives it to the real node. */
export async function loadNodeImage(folder: string): Promise<void> {
  const { pid, busybox } = inject("realLab");
  const libraries = (await runToEnd("ldd", [NODE_PROGRAM])).match(/\/\S+/g) ?? [];
  for (const file of [NODE_PROGRAM, ...libraries]) cpSync(file, join(folder, "root", file), { dereference: true });
  const archive = await packImage(folder, { name: NODE_IMAGE, command: [NODE_PROGRAM] }, busybox);
  await runToEnd("nsenter", ["--mount", "--target", pid, await findProgram("ctr"), ...importArgs(archive)]);
}
