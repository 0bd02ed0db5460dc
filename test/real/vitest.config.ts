import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

/** `npm run test:real`. Its files are not named `*.test.ts`, so `npm test` passes them by. */
export default defineConfig({
  plugins: base.plugins,
  resolve: base.resolve,
  test: {
    include: ["test/real/*.real.ts"],
    globalSetup: "test/real/global-setup.ts",
    reporters: "verbose",
    // One file stops the bus.
    fileParallelism: false,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 500 } },
  },
});
