// `up --listen`. It is imported only with that flag, so that it costs nothing without.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { parseAddress } from "../../../shared/config/mod.ts";
import { type Logger, messageOf } from "../../../shared/diagnostics/mod.ts";
import type { Site } from "../../../shared/site/mod.ts";
import { Metrics } from "./metrics.ts";
import { type Running, whyNotReady } from "./readiness.ts";

type Answer = [status: number, body: string, contentType?: string];

/**
 * Serves /healthz, /readyz and /metrics for the rest of the process's life. Returns a callback to call with each new
 * site, which collects its metrics.
 */
export async function serveHealth(address: string, running: () => Running, log: Logger): Promise<(site: Site) => void> {
  const { host, port } = parseAddress(address);
  const metrics = new Metrics();
  const answer = async (path: string | undefined): Promise<Answer> => {
    if (path === "/healthz") return [200, "ok\n"];
    if (path === "/metrics") return [200, await metrics.scrape(running()), metrics.contentType];
    if (path !== "/readyz") return [404, "podferry serves /healthz, /readyz and /metrics\n"];
    const obstacles = whyNotReady(running());
    return obstacles.length > 0 ? [503, `${obstacles.join("\n")}\n`] : [200, "ok\n"];
  };
  const server = createServer(async ({ url }, response) => {
    const failure = (error: unknown): Answer => [500, `${messageOf(error)}\n`];
    const [status, body, type = "text/plain; charset=utf-8"] = await answer(url?.split("?")[0]).catch(failure);
    response.writeHead(status, { "content-type": type }).end(body);
  });
  await once(server.listen(port, host).unref(), "listening").catch((error) => {
    throw new Error(`cannot listen on ${address} (${messageOf(error)}): give --listen a free port on this machine`);
  });
  log.info(`serving /healthz, /readyz and /metrics on port ${(server.address() as AddressInfo).port}`);
  return (site) => metrics.observe(site);
}
