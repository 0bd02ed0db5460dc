// Users' functions: compiled, checked, and kept from harming the others.
export { bundle } from "./bundle.ts";
export { checkDefinition } from "./check-definition.ts";
export { contain } from "./contain.ts";
export { importModule, originOf } from "./import-module.ts";
export { libraryFile } from "./library.ts";
export { outliveStrays } from "./outlive-strays.ts";
