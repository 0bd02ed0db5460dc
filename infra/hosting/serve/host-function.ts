import type { Config } from "../../../shared/config/config.ts";
import { type Logger, UsageError } from "../../../shared/diagnostics/mod.ts";
import { KubeClient } from "../../../shared/kube/mod.ts";
import { Reviews } from "../../../shared/kube/reviews.ts";
import { instancesOf } from "../../../shared/routing/instances.ts";
import type { NamedFunction } from "../../../shared/routing/mod.ts";
import type { HttpError } from "../http/binding.ts";
import { authenticate, type Trust } from "./authenticate.ts";
import { Dispatcher } from "./dispatcher.ts";
import type { HostedFunction } from "./server.ts";

export interface Hosting {
  config: Config;
  port: number;
  env: NodeJS.ProcessEnv;
  log: Logger;
}

export function hostFunction(fn: NamedFunction, { config, port, env, log }: Hosting): HostedFunction {
  const token = config.functions.find(({ name }) => name === fn.name)?.token ?? env.PODFERRY_TOKEN?.trim();
  const issuer = fn.callers && connectIssuer(fn, config);
  const trust: Trust = { token, callers: fn.callers && issuer && { ...fn.callers, reviews: new Reviews(issuer) } };
  const dispatcher = new Dispatcher(fn, config, log);
  log.info(`serving ${fn.name} on port ${port}`);
  if (!token && !fn.callers) {
    log.warn(`${fn.name} refuses every event until it has a token, in the config or in $PODFERRY_TOKEN`);
  }
  let lastRefusal = "";
  // A Broker shows its answers to nobody. Anyone can cause a 401, so those stay out of the log.
  const logRefusal = (error: HttpError): never => {
    if (error.status !== 401 && error.message !== lastRefusal) {
      lastRefusal = error.message;
      log.warn(`refused a call: ${error.message}`);
    }
    throw error;
  };
  return {
    authenticate: (authorization) => authenticate(authorization, trust).catch(logRefusal),
    dispatch: (...call) => dispatcher.dispatch(...call),
    close() {
      issuer?.close();
      return dispatcher.close();
    },
  };
}

/** The cluster that issues the callers' tokens. */
function connectIssuer(fn: NamedFunction, { clusters, links }: Config): KubeClient {
  const workedOn = new Set(instancesOf(fn, links).map(({ cluster }) => cluster));
  const [name = "", other] = fn.callers?.cluster ? [fn.callers.cluster] : workedOn;
  const cluster = clusters[name];
  if (cluster && !other) return KubeClient.connect(cluster);
  throw new UsageError(`${fn.name} cannot tell which cluster issues its callers' tokens: set callers.cluster`);
}
