// Lists of allowed fields, from which a host builds what its controllers read. A tenant's API server may have checked
// nothing, and a controller may paste a field into its own configuration.
import { isMapping, ownField } from "../k8s/mod.ts";
import { EXPOSE_REASON, Refusal } from "../protocol/mod.ts";

/** Returns what the copy gets for the value at a path such as `spec.rules[0]`, or throws a `Refusal`. */
export type FieldRule<T = unknown> = (value: unknown, path: string) => T;

type Allowed<Rules extends Record<string, FieldRule>> = { [Name in keyof Rules]?: ReturnType<Rules[Name]> };

/**
 * The rule for an object with these fields. Any other field is refused, since leaving it out might open what it was to
 * protect.
 *
 * @example
 * const port = allowFields({ name: allowText(isDnsLabel, "a DNS label"), number: allowInteger(1, 65535) });
 * const checked = port(source.spec.port, "spec.port");
 */
export function allowFields<Rules extends Record<string, FieldRule>>(rules: Rules): FieldRule<Allowed<Rules>> {
  return (value, path) => {
    if (!isMapping(value)) throw fieldRefusal(path, "must be an object");
    const allowed = Object.entries(value)
      .filter(([, field]) => field !== undefined)
      .map(([name, field]) => {
        const rule = ownField(rules, name) as FieldRule | undefined;
        if (!rule) throw fieldRefusal(`${path}.${name.slice(0, 63)}`, "is not a field that podferry carries");
        return [name, rule(field, `${path}.${name}`)];
      });
    return Object.fromEntries(allowed);
  };
}

export function allowList<T>(rule: FieldRule<T>, most: number): FieldRule<T[]> {
  return (value, path) => {
    if (!Array.isArray(value) || value.length > most) throw fieldRefusal(path, `must be a list of ${most} at most`);
    return value.map((item, index) => rule(item, `${path}[${index}]`));
  };
}

/** `what` ends the sentence "it must be …". */
export function allowText(isAllowed: (text: string) => boolean, what: string, longest = 253): FieldRule<string> {
  return (value, path) => {
    if (typeof value !== "string" || value.length > longest) {
      throw fieldRefusal(path, `must be text of ${longest} characters at most`);
    }
    if (!isAllowed(value)) throw fieldRefusal(path, `is ${JSON.stringify(value.slice(0, 253))}, and must be ${what}`);
    return value;
  };
}

export function allowOneOf<T>(...values: T[]): FieldRule<T> {
  return (value, path) => {
    if (values.includes(value as T)) return value as T;
    throw fieldRefusal(path, `must be ${values.map((each) => JSON.stringify(each)).join(" or ")}`);
  };
}

export function allowInteger(least: number, most: number): FieldRule<number> {
  return (value, path) => {
    if (typeof value === "number" && Number.isInteger(value) && value >= least && value <= most) return value;
    throw fieldRefusal(path, `must be a whole number from ${least} to ${most}`);
  };
}

/** For a field that is known, and never carried. */
export function refuseField(reason: string, why: string): FieldRule<never> {
  return (_value, path) => {
    throw new Refusal(reason, `${path} is refused: ${why}`);
  };
}

export function fieldRefusal(path: string, problem: string): Refusal {
  return new Refusal(EXPOSE_REASON.field, `${path} ${problem}`);
}
