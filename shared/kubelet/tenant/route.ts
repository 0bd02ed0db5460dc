// Parses a request to the kubelet API, whose paths and parameters differ from the API server's.
import type { IncomingHttpHeaders } from "node:http";
import { isDnsLabel, isDnsSubdomain } from "../../k8s/mod.ts";
import { STREAM_PROTOCOL } from "../protocol.ts";
import type { Permission } from "./authorizer.ts";

/**
 * The part of a call that the request itself gives. It is not validated yet, and lacks what must be read from the
 * tenant's API.
 */
type DraftCall = { is: string } & Record<string, unknown>;

export type Route = { permission: Permission } & (
  | { about: "pod"; namespace: string; name: string; uid?: string; draft: DraftCall }
  | { about: "node"; mirror?: string; draft: DraftCall }
  | { about: "health" }
  | { about: "nothing" }
);

const READ: Permission = { verb: "get", subresource: "proxy" };
/**
 * Exec, attach and port-forward always need `create`. A kubelet requires only `get` for a WebSocket handshake, which
 * lets a read-only user run commands.
 */
const CONNECT: Permission = { verb: "create", subresource: "proxy" };

const LOGS = /^\/containerLogs\/(?<namespace>[^/]+)\/(?<name>[^/]+)\/(?<container>[^/]+)$/;
const COMMAND = /^\/(?<is>exec|attach)\/(?<namespace>[^/]+)\/(?<name>[^/]+)(\/(?<uid>[^/]+))?\/(?<container>[^/]+)$/;
const PORTS = /^\/portForward\/(?<namespace>[^/]+)\/(?<name>[^/]+)(\/(?<uid>[^/]+))?$/;
const USAGE = /^(\/nodes\/(?<mirror>[^/]+))?\/(?<report>metrics\/resource|stats\/summary)\/?$/;
/** The API server's node proxy tells the path by which it was called. */
const PROXIED = /^\/api\/v1\/nodes\/([^/]+)\/proxy\//;

export function routeOf(target: string, headers: IncomingHttpHeaders): Route {
  const [path = "", ...rest] = target.split("?");
  const query = new URLSearchParams(rest.join("?"));
  if (path === "/healthz") return { about: "health", permission: READ };
  return podRoute(path, query, headers) ?? nodeRoute(path, query, headers) ?? { about: "nothing", permission: READ };
}

function podRoute(path: string, query: URLSearchParams, headers: IncomingHttpHeaders): Route | undefined {
  const match = LOGS.exec(path) ?? COMMAND.exec(path) ?? PORTS.exec(path);
  const { is, namespace = "", name = "", uid, container } = match?.groups ?? {};
  if (!isDnsLabel(namespace) || !isDnsSubdomain(name)) return undefined;
  const pod = { about: "pod", namespace, name, uid } as const;
  if (LOGS.test(path))
    return { ...pod, permission: READ, draft: { is: "log", container, options: logOptionsOf(query) } };
  const upgrade = upgradeOf(headers);
  if (!is)
    return { ...pod, permission: CONNECT, draft: { is: "portforward", upgrade, ports: listOf(query.getAll("port")) } };
  const [stdin, stdout, stderr, tty] = ["input", "output", "error", "tty"].map((flag) => isOn(query, flag));
  const streams = { stdin, stdout, stderr, tty };
  return { ...pod, permission: CONNECT, draft: { is, container, upgrade, streams, command: query.getAll("command") } };
}

function nodeRoute(path: string, query: URLSearchParams, headers: IncomingHttpHeaders): Route | undefined {
  const { report, mirror = PROXIED.exec(String(headers["x-forwarded-uri"]))?.[1] } = USAGE.exec(path)?.groups ?? {};
  if (!report || (mirror !== undefined && !isDnsSubdomain(mirror))) return undefined;
  if (report === "metrics/resource") {
    return { about: "node", mirror, permission: { verb: "get", subresource: "metrics" }, draft: { is: "metrics" } };
  }
  const draft = { is: "summary", onlyCpuAndMemory: isOn(query, "only_cpu_and_memory") };
  return { about: "node", mirror, permission: { verb: "get", subresource: "stats" }, draft };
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
