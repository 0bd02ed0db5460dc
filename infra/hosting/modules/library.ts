import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** A file of the library that is built beside the program: `sdk`, `testing`, `run-bundle` or `functions/<name>`. */
export function libraryFile(name: string): string {
  const file = fileURLToPath(new URL(`lib/${name}.mjs`, import.meta.url));
  if (!existsSync(file)) throw new Error(`this podferry lacks ${file}: install the whole package, or npm run build`);
  return file;
}
