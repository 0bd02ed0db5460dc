import { UsageError } from "../../shared/model/mod.ts";
import { blameModule } from "../modules/origin.ts";
import { loadFunction } from "../process/load-functions.ts";
import { createLogger } from "../process/logger.ts";
import { reportUncaught } from "../process/report-uncaught.ts";
import { portFrom, withMountedSecrets } from "../serve/environment.ts";
import { hostFunction } from "../serve/host-function.ts";
import { serveFunction } from "../serve/serve-function.ts";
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
    const [env, log] = [withMountedSecrets(), createLogger()];
    reportUncaught(log, blameModule);
    signal.addEventListener("abort", () => log.info("stopping on a signal"));
    const [port, config] = [portFrom(flags.port, env), configFrom(flags, env)];
    const fn = await loadFunction(name, config);
    if (fn.endpoint) throw new UsageError(`${fn.name} has only a url, and so no code to serve: give it a module`);
    await serveFunction(port, async (bound) => hostFunction(fn, { config, port: bound, env, log }), signal);
  },
});
