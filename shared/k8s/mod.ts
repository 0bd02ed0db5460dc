// Pure Kubernetes: nothing here knows of podferry. The YAML parser is large, so it is imported by its own file.
export * from "./duration.ts";
export * from "./errors.ts";
export * from "./json-tree.ts";
export * from "./kinds.ts";
export * from "./merge-patch.ts";
export * from "./name-syntax.ts";
export * from "./nesting.ts";
export * from "./objects.ts";
export * from "./pod-shape.ts";
export * from "./pod-state.ts";
export * from "./quantity.ts";
export * from "./resources.ts";
export * from "./selector.ts";
export * from "./storage.ts";
export * from "./strategic-merge.ts";
export * from "./taints.ts";
export * from "./time.ts";
