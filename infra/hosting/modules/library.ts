import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** A file of the library that is built beside the program, such as `sdk`, `run-bundle` or `functions/<name>`. */
export function libraryFile(name: string): string {
  const file = fileURLToPath(new URL(`lib/${name}.mjs`, import.meta.url));
  if (!existsSync(file)) throw new Error(`this podferry lacks ${file}: install the whole package, or npm run build`);
  return file;
}

/** For esbuild's `alias`: each entry of the package, and its file in the library. */
export function packageFiles(): Record<string, string> {
  return {
    podferry: libraryFile("sdk"),
    "podferry/k8s": libraryFile("k8s"),
    "podferry/policy": libraryFile("policy"),
    "podferry/testing": libraryFile("testing"),
  };
}
