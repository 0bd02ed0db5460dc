import { UsageError } from "../../shared/diagnostics/mod.ts";
import { loadFunction } from "../hosting/load-functions.ts";
import { blameModule } from "../hosting/modules/origin.ts";
import { hostFunction } from "../hosting/serve/host-function.ts";
import { serveFunction } from "../hosting/serve/serve-function.ts";
import { portFrom, withMountedSecrets } from "../hosting/serve/variables.ts";
import { createLogger } from "../up/logger.ts";
import { reportUncaught } from "../up/report-uncaught.ts";
import { defineCommand } from "./command.ts";
import { CONFIG_OPTIONS, configFrom } from "./config-options.ts";

export default defineCommand({
  summary: "Host one function over HTTP",
  usage: "podferry serve FUNCTION [--port N] [options]",
  example: "podferry serve pod-forward --port 8080",
  positionals: ["FUNCTION"],
  options: {
    ...CONFIG_OPTIONS,
    port: { type: "string", short: "p", value: "N", help: "The port (default: $PORT, else 8080)" },
  },

  async run({ flags, positionals: [name = ""], signal }) {
    const env = withMountedSecrets();
    const log = createLogger();
    reportUncaught(log, blameModule);
    signal.addEventListener("abort", () => log.info("stopping on a signal"));
    const port = portFrom(flags.port, env);
    const config = configFrom(flags, env);
    const fn = await loadFunction(name, config);
    if (fn.endpoint) throw new UsageError(`${fn.name} has only a url, and so no code to serve: give it a module`);
    await serveFunction(port, async (bound) => hostFunction(fn, { config, port: bound, env, log }), signal);
  },
});
