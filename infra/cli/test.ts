import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Plugin } from "esbuild";
import { UsageError } from "../../shared/diagnostics/mod.ts";
import { bundle, packageFiles } from "../hosting/modules/mod.ts";
import { defineCommand } from "./command.ts";

const ownLibrary: Plugin = {
  name: "own-library",
  setup(build) {
    const files = packageFiles();
    build.onResolve({ filter: /^podferry($|\/)/ }, ({ path }) => {
      const file = files[path];
      return file ? { path: pathToFileURL(file).href, external: true } : undefined;
    });
  },
};

export default defineCommand({
  summary: "Run functions' *.test.ts files with Node's test runner",
  usage: "podferry test [--only PATH]",
  example: "podferry test --only functions/image-list",
  options: { only: { type: "string", value: "PATH", default: ".", help: "The folder or file whose tests run" } },

  async run({ flags, signal }) {
    const entryPoints = testsAt(resolve(flags.only));
    if (entryPoints.length === 0) {
      throw new UsageError(`${resolve(flags.only)} has no *.test.ts file: \`podferry new NAME\` writes one`);
    }
    const outdir = realpathSync(mkdtempSync(join(tmpdir(), "podferry-test-")));
    try {
      const outExtension = { ".js": ".mjs" };
      const { outputFiles: compiled } = await bundle({
        entryPoints,
        outdir,
        outExtension,
        sourcemap: "inline",
        plugins: [ownLibrary],
      });
      for (const { path, contents } of compiled) {
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, contents);
      }
      const args = ["--enable-source-maps", "--test", "--test-reporter=spec", ...compiled.map(({ path }) => path)];
      const [code] = await once(spawn(process.execPath, args, { stdio: "inherit", signal }), "exit");
      if (code !== 0) throw new Error("a test failed");
    } finally {
      rmSync(outdir, { recursive: true, force: true });
    }
  },
});

function testsAt(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats && /\.test\.m?[jt]s$/.test(path) ? [path] : [];
  return readdirSync(path, { withFileTypes: true })
    .filter((entry) => entry.name !== "node_modules" && !entry.name.startsWith(".") && !entry.isSymbolicLink())
    .flatMap(({ name }) => testsAt(join(path, name)));
}
