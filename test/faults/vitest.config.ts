// The fault tests that take minutes: `npm run test:faults`, and `npm run soak -- --minutes N`.
import { parseArgs } from "node:util";
import { defineConfig } from "vitest/config";
import everyday from "../../vitest.config.ts";

declare module "vitest" {
  export interface ProvidedContext {
    soakMinutes: number;
  }
}

const { minutes } = parseArgs({
  args: process.argv.filter((word) => word !== "--"),
  options: { minutes: { type: "string", default: "20" } },
  strict: false,
}).values;
if (!(Number(minutes) > 0)) {
  console.error(`--minutes takes a number above zero, not "${minutes}"`);
  process.exit(2);
}

export default defineConfig({
  plugins: everyday.plugins,
  resolve: everyday.resolve,
  test: {
    include: ["test/faults/*.slow.ts", "test/faults/quick.test.ts", "test/fleet/loss.test.ts"],
    globalSetup: "test/support/global-setup.ts",
    provide: { soakMinutes: Number(minutes), keepsDefaultTimers: true },
    disableConsoleIntercept: true,
    testTimeout: 0,
    hookTimeout: 60_000,
  },
});
