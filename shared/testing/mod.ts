// What `import … from "podferry/testing"` gives.
export { createHarness } from "./create-harness.ts";
export type * from "./harness.ts";
