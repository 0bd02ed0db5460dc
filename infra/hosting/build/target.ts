import { stringify } from "yaml";
import type { Config } from "../../../shared/config/mod.ts";
import type { NamedFunction } from "../../../shared/routing/mod.ts";

/** One function, to be deployed for one cluster. */
export interface Order {
  fn: NamedFunction;
  image: string;
  namespace: string;
  /** Unset where `build` has no config. */
  site?: { config: Config; cluster: string };
}

/** What a platform needs beside function.mjs, and the commands that deploy it. No file holds a secret's value. */
export type Platform = (order: Order) => { files: Record<string, string>; steps: string[] };

export function toYaml(...documents: object[]): string {
  // Kubernetes reads YAML 1.1, in which a bare `on` or `no` is a boolean.
  const options = { aliasDuplicateObjects: false, lineWidth: 0, compat: "yaml-1.1" } as const;
  return documents.map((document) => stringify(document, options)).join("---\n");
}
