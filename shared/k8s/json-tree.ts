export type Mapping = Record<string, unknown>;

/** The keys and indexes that lead to a value. */
export type Path = readonly PropertyKey[];

export function isMapping(value: unknown): value is Mapping {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** As people write it: `links[0].pods.patch`. */
export function formatPath(path: Path): string {
  const steps = path.map((step) =>
    typeof step === "string" && /^[\w$-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`,
  );
  return steps.join("").replace(/^\./, "");
}
