// Users' functions: compiled, checked, and kept from harming the others.
export { bundle } from "./bundle.ts";
export { checkDefinition } from "./check-definition.ts";
export { contain } from "./contain.ts";
export { importModule } from "./import-module.ts";
export { libraryFile, packageFiles } from "./library.ts";
export { originOf } from "./origin.ts";
