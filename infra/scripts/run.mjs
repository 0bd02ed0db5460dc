// `node infra/scripts/run.mjs ENTRY [ARGUMENT...]` runs one of the project's TypeScript programs, which Node 20 cannot.
import { basename, dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("../..", import.meta.url));
const [entry, ...args] = process.argv.slice(2);
// Under node_modules, so that it finds the packages, which are left out.
const outfile = join(root, "node_modules/.cache/podferry", `${basename(dirname(entry))}-${basename(entry, ".ts")}.mjs`);

await build({
  absWorkingDir: root,
  entryPoints: [entry],
  outfile,
  bundle: true,
  platform: "node",
  format: "esm",
  packages: "external",
  loader: { ".conf": "text", ".yaml": "text" },
  logLevel: "warning",
});
process.argv = [process.argv[0], outfile, ...args];
await import(pathToFileURL(outfile));
