import { statSync } from "node:fs";
import { SourceMap, syncBuiltinESMExports } from "node:module";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import type { Plugin } from "esbuild";
import { messageOf, UsageError } from "../../../shared/diagnostics/mod.ts";
import { digest } from "../../../shared/protocol/mod.ts";
import * as k8s from "../../../shared/sdk/k8s.ts";
import * as sdk from "../../../shared/sdk/mod.ts";
import * as policy from "../../../shared/sdk/policy.ts";
import { bundle } from "./bundle.ts";
import { asModule } from "./module-scope.ts";
import { originOf, sourceMaps } from "./origin.ts";

export interface ImportedModule {
  exports: Record<string, unknown>;
  /** Changes with the module and with all that it imports. */
  version: string;
}

const SDK = "podferry.sdk";
const ENTRIES: Record<string, object> = { podferry: sdk, "podferry/k8s": k8s, "podferry/policy": policy };

/** `podferry` is this very process's API, so it needs no install, and its error classes are the runtime's own. */
const ownSdk: Plugin = {
  name: "own-sdk",
  setup(build) {
    build.onResolve({ filter: /^podferry(\/k8s|\/policy)?$/ }, ({ path }) => ({ path, namespace: "sdk" }));
    build.onLoad({ filter: /./, namespace: "sdk" }, ({ path }) => ({
      contents: `export const { ${Object.keys(ENTRIES[path] ?? {}).join(", ")} } = globalThis[Symbol.for("${SDK}")]["${path}"];`,
    }));
  },
};

/** Compiles a TypeScript or JavaScript file and runs it. Once it has changed, it can be imported again. */
export async function importModule(file: string): Promise<ImportedModule> {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) {
    throw new UsageError(`${file}: ${stats ? "is a folder; name the function's file in it" : "no such file"}`);
  }
  const folder = dirname(file);
  const url = JSON.stringify(pathToFileURL(file));
  const { outputFiles } = await bundle(
    {
      absWorkingDir: folder,
      entryPoints: [file],
      outfile: "compiled.mjs",
      sourcemap: "external",
      sourcesContent: false,
      define: {
        "import.meta.url": url,
        "import.meta.filename": JSON.stringify(file),
        "import.meta.dirname": JSON.stringify(folder),
      },
      plugins: [ownSdk],
    },
    url,
  );
  const [map, code] = outputFiles;
  if (!map || !code) throw new UsageError(`${file}: is not a TypeScript or JavaScript module`);
  const version = digest(code.text, 16);
  sourceMaps.set(version, { folder, map: new SourceMap(JSON.parse(map.text)) });
  Object.assign(globalThis, { [Symbol.for(SDK)]: ENTRIES });
  // A stack shows the one or the other, depending on who formats it.
  const label = `podferry-module:${version}`;
  const source = Buffer.from(`${code.text}\n//# sourceURL=${label}`).toString("base64");
  try {
    const exports = await asModule(() => {
      // `import { exit } from "node:process"` must also give the one that refuses.
      syncBuiltinESMExports();
      return import(/* @vite-ignore */ `data:text/javascript;base64,${source}#${label}`);
    });
    return { exports, version };
  } catch (error) {
    const cause = messageOf(error).replace(/data:text\/javascript\S+/g, file);
    throw new UsageError(`${originOf(error) ?? file}: it throws as it loads: ${cause}`);
  }
}
