// Reads a request in a kubelet's dialect, whose paths and parameters are not the API server's.
import type { IncomingHttpHeaders } from "node:http";
import { isDnsLabel, isDnsSubdomain } from "../../k8s/mod.ts";
import { STREAM_PROTOCOL } from "../protocol.ts";
import type { Right } from "./gate.ts";

/** What is asked, as yet unchecked, and without what only the tenant's API can tell. */
type Wish = { is: string } & Record<string, unknown>;

export type Route = { right: Right } & (
  | { about: "pod"; namespace: string; name: string; uid?: string; wish: Wish }
  | { about: "node"; mirror?: string; wish: Wish }
  | { about: "health" }
  | { about: "nothing" }
);

const READ: Right = { verb: "get", subresource: "proxy" };
/** A kubelet asks only for `get` where the handshake is WebSocket's, which lets a reader run commands. */
const ENTER: Right = { verb: "create", subresource: "proxy" };

const LOGS = /^\/containerLogs\/(?<namespace>[^/]+)\/(?<name>[^/]+)\/(?<container>[^/]+)$/;
const COMMAND = /^\/(?<is>exec|attach)\/(?<namespace>[^/]+)\/(?<name>[^/]+)(\/(?<uid>[^/]+))?\/(?<container>[^/]+)$/;
const PORTS = /^\/portForward\/(?<namespace>[^/]+)\/(?<name>[^/]+)(\/(?<uid>[^/]+))?$/;
const USAGE = /^(\/nodes\/(?<mirror>[^/]+))?\/(?<report>metrics\/resource|stats\/summary)\/?$/;
/** The API server's node proxy tells the path by which it was called. */
const PROXIED = /^\/api\/v1\/nodes\/([^/]+)\/proxy\//;

export function routeOf(target: string, headers: IncomingHttpHeaders): Route {
  const [path = "", ...rest] = target.split("?");
  const query = new URLSearchParams(rest.join("?"));
  if (path === "/healthz") return { about: "health", right: READ };
  return podRoute(path, query, headers) ?? nodeRoute(path, query, headers) ?? { about: "nothing", right: READ };
}

function podRoute(path: string, query: URLSearchParams, headers: IncomingHttpHeaders): Route | undefined {
  const match = LOGS.exec(path) ?? COMMAND.exec(path) ?? PORTS.exec(path);
  const { is, namespace = "", name = "", uid, container } = match?.groups ?? {};
  if (!isDnsLabel(namespace) || !isDnsSubdomain(name)) return undefined;
  const pod = { about: "pod", namespace, name, uid } as const;
  if (LOGS.test(path)) return { ...pod, right: READ, wish: { is: "log", container, options: logOptionsOf(query) } };
  const upgrade = upgradeOf(headers);
  if (!is) return { ...pod, right: ENTER, wish: { is: "portforward", upgrade, ports: listOf(query.getAll("port")) } };
  const [stdin, stdout, stderr, tty] = ["input", "output", "error", "tty"].map((flag) => isOn(query, flag));
  const streams = { stdin, stdout, stderr, tty };
  return { ...pod, right: ENTER, wish: { is, container, upgrade, streams, command: query.getAll("command") } };
}

function nodeRoute(path: string, query: URLSearchParams, headers: IncomingHttpHeaders): Route | undefined {
  const { report, mirror = PROXIED.exec(String(headers["x-forwarded-uri"]))?.[1] } = USAGE.exec(path)?.groups ?? {};
  if (!report || (mirror !== undefined && !isDnsSubdomain(mirror))) return undefined;
  if (report === "metrics/resource") {
    return { about: "node", mirror, right: { verb: "get", subresource: "metrics" }, wish: { is: "metrics" } };
  }
  const wish = { is: "summary", onlyCpuAndMemory: isOn(query, "only_cpu_and_memory") };
  return { about: "node", mirror, right: { verb: "get", subresource: "stats" }, wish };
}

function logOptionsOf(query: URLSearchParams): object {
  const flags = ["follow", "previous", "timestamps"].map((name) => [name, isOn(query, name)]);
  const values = ["sinceSeconds", "sinceTime", "tailLines", "limitBytes", "stream"].map((name) => [
    name,
    query.get(name) || undefined,
  ]);
  return Object.fromEntries([...flags, ...values]);
}

function upgradeOf(headers: IncomingHttpHeaders): object | undefined {
  const offered = (header: string): string[] => listOf(headers[header]).filter((each) => STREAM_PROTOCOL.test(each));
  switch (headers.upgrade?.toLowerCase()) {
    case "spdy/3.1":
      return { to: "SPDY/3.1", protocols: offered("x-stream-protocol-version") };
    case "websocket":
      return { to: "websocket", protocols: offered("sec-websocket-protocol"), key: headers["sec-websocket-key"] };
    default:
      return undefined;
  }
}

function isOn(query: URLSearchParams, name: string): boolean {
  return /^(1|true)$/i.test(query.get(name) ?? "");
}

function listOf(values: string | string[] = []): string[] {
  return [values].flat().flatMap((value) => value.split(",").map((item) => item.trim()));
}
