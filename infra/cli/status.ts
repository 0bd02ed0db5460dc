import { SCOPE_OPTIONS, Scope } from "../inspect/mod.ts";
import { gatherStatus, renderStatus } from "../status/mod.ts";
import { jsonLines, outputOption, print } from "../terminal/mod.ts";
import { defineCommand } from "./command.ts";
import { CONFIG_OPTIONS, configFrom } from "./config-options.ts";

const OUTPUT = outputOption("text", "json");

export default defineCommand({
  summary: "Show links, bridges, lag, and the objects that fail",
  usage: "podferry status [-o json] [options]",
  example: "podferry status --link dev:east",
  options: { ...CONFIG_OPTIONS, ...SCOPE_OPTIONS, output: OUTPUT.option },

  async run({ flags, signal }) {
    const format = OUTPUT.read(flags.output);
    const status = await gatherStatus(new Scope(configFrom(flags), flags), signal);
    await print(...(format === "json" ? jsonLines(status) : renderStatus(status)));
    if (!status.nats.reachable && !status.clusters.some(({ reachable }) => reachable)) {
      throw new Error('neither NATS nor any cluster answers: "podferry check" tells why');
    }
  },
});
