// Bundles the program into one file that needs no node_modules but esbuild.
import { mkdir, rename, writeFile } from "node:fs/promises";
import { builtinModules } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("../..", import.meta.url));
const outfile = join(root, "dist/podferry.mjs");

// Bundled CommonJS libraries call `require` for Node's own modules.
const BANNER = `#!/usr/bin/env node
import { createRequire as createBundleRequire } from "node:module";
const require = createBundleRequire(import.meta.url);`;

const bareBuiltins = builtinModules.filter((name) => !name.startsWith("node:") && !name.includes("/"));

const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: ["infra/cli/main.ts"],
  outfile,
  write: false,
  bundle: true,
  platform: "node",
  target: "node20",
  format: "esm",
  banner: { js: BANNER },
  // Deno knows Node's modules only by their prefixed names.
  alias: Object.fromEntries(bareBuiltins.map((name) => [name, `node:${name}`])),
  external: ["esbuild"],
  loader: { ".conf": "text", ".yaml": "text" },
  logLevel: "warning",
}).catch((error) => {
  if (error.errors) process.exit(1); // esbuild has printed them.
  throw error;
});

// A rename is atomic: whoever starts the program during a build gets the old one or the new one, whole.
const draft = `${outfile}.${process.pid}`;
await mkdir(join(root, "dist"), { recursive: true });
await writeFile(draft, outputFiles[0].contents, { mode: 0o755 });
await rename(draft, outfile);
