import * as z from "zod";
import { configSchema } from "./schema/mod.ts";

/** The JSON Schema of `podferry.yaml`, for editors. */
export function configJsonSchema(): Record<string, unknown> {
  return z.toJSONSchema(configSchema("."), {
    io: "input",
    target: "draft-7",
    override({ jsonSchema, path }) {
      // An editor sees `host` missing from a link, where the loader sees the one from `linkDefaults`.
      if (jsonSchema.required?.includes("tenant")) jsonSchema.required = ["tenant"];
      // A section may be left empty.
      if (path.length > 0 && (jsonSchema.type === "object" || jsonSchema.type === "array")) {
        Object.assign(jsonSchema, { type: [jsonSchema.type, "null"] });
      }
    },
  });
}
