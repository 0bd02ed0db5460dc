import { fileURLToPath } from "node:url";
import { defineConfig, type Plugin } from "vitest/config";
import tsconfig from "./tsconfig.json" with { type: "json" };

/** The package's own name stands for its source, and not for what was last built. */
const ownPackage = Object.entries(tsconfig.compilerOptions.paths).map(([name, [path]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: fileURLToPath(new URL(path, import.meta.url)),
}));

/** Loads these files as text, as the build does. */
const textModules: Plugin = {
  name: "text-modules",
  transform: (text, id) => (/\.(conf|yaml)$/.test(id) ? `export default ${JSON.stringify(text)};` : undefined),
};

export default defineConfig({
  plugins: [textModules],
  resolve: { alias: ownPackage },
  test: {
    maxWorkers: 2,
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["{functions,shared,infra,examples}/**/*.test.ts"],
          testTimeout: 30_000,
        },
      },
      {
        extends: true,
        test: {
          name: "cluster",
          include: ["test/**/*.test.ts"],
          globalSetup: "test/support/global-setup.ts",
          // These tests mostly wait, so a file's tests run side by side, once the unit tests have left the CPU.
          sequence: { concurrent: true, groupOrder: 1 },
          maxConcurrency: 3,
          testTimeout: 120_000,
          hookTimeout: 60_000,
        },
      },
    ],
  },
});
