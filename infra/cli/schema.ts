import { configJsonSchema } from "../../shared/config/mod.ts";
import { jsonLines, print } from "../commands/terminal/mod.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  summary: "Print the JSON Schema of podferry.yaml, for editors",
  usage: "podferry schema",
  example: "podferry schema > podferry.schema.json",
  options: {},
  run: () => print(...jsonLines(configJsonSchema())),
});
