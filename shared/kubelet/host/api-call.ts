import type { OutgoingHttpHeaders } from "node:http";
import { MAX_REQUEST_BYTES, type PodCall, TOO_LONG, type Upgrade } from "../protocol.ts";
import { Rejection } from "../rejection.ts";

export interface ApiCall {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
}

/**
 * The request to the host's API server for a call. The call's schema has checked its names, so they need no escaping.
 */
export function apiCallFor(call: PodCall, hostNamespace: string): ApiCall {
  // Kubernetes' clients leave "~" as it is, so escaping it would make a command that fitted three times as long.
  const query = String(queryOf(call)).replaceAll("%7E", "~");
  const path = `/api/v1/namespaces/${hostNamespace}/pods/${call.pod.name}/${call.is}?${query}`;
  if (path.length > MAX_REQUEST_BYTES) throw new Rejection(431, TOO_LONG);
  return call.is === "log" ? { method: "GET", path, headers: {} } : { path, ...handshakeFor(call.upgrade) };
}

function queryOf(call: PodCall): URLSearchParams {
  if (call.is === "portforward") return new URLSearchParams(given({ ports: call.ports.join() }));
  const { container } = call;
  if (call.is === "log") return new URLSearchParams(given({ container, ...call.options }));
  const query = new URLSearchParams(given({ container, ...call.streams }));
  for (const word of call.is === "exec" ? call.command : []) query.append("command", word);
  return query;
}

function given(parameters: Record<string, string | boolean | undefined>): [string, string][] {
  return Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
}

function handshakeFor(upgrade: Upgrade): Omit<ApiCall, "path"> {
  const headers = { connection: "Upgrade", upgrade: upgrade.to };
  const { protocols } = upgrade;
  if (upgrade.to === "SPDY/3.1") {
    return { method: "POST", headers: { ...headers, "x-stream-protocol-version": protocols } };
  }
  const offer = protocols.length > 0 && { "sec-websocket-protocol": protocols.join(", ") };
  return {
    method: "GET",
    headers: { ...headers, ...offer, "sec-websocket-version": "13", "sec-websocket-key": upgrade.key },
  };
}
