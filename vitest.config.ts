import { defineConfig, type Plugin } from "vitest/config";

/** Loads these files as text, as the build does. */
const textModules: Plugin = {
  name: "text-modules",
  transform: (text, id) => (/\.(conf|yaml)$/.test(id) ? `export default ${JSON.stringify(text)};` : undefined),
};

export default defineConfig({
  plugins: [textModules],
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
