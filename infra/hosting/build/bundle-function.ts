import { dirname } from "node:path";
import type { LoadedFunction } from "../load-functions.ts";
import { bundle, libraryFile, packageFiles } from "../modules/mod.ts";
import type { Bundled } from "../serve/host-bundled.ts";

/** One ES module that serves the function on Node and on Deno, and needs no other file. */
export async function bundleFunction({ name, version, module }: LoadedFunction): Promise<string> {
  const source = module ?? libraryFile(`functions/${name}`);
  const bundled: Bundled = { name, version, isBuiltIn: !module };
  const contents = `
    import { runBundle } from ${JSON.stringify(libraryFile("run-bundle"))};
    await runBundle(() => import(${JSON.stringify(source)}), ${JSON.stringify(bundled)});`;
  const [output] = await bundle({
    absWorkingDir: dirname(source),
    stdin: { contents, resolveDir: dirname(source) },
    alias: packageFiles(),
    // Every cold start parses all of it.
    minify: true,
  });
  return output?.text ?? "";
}
