import type { OutgoingHttpHeaders } from "node:http";
import type { PodErrand, Upgrade } from "../protocol.ts";

export interface ApiCall {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
}

/** The request to the host's API server for an errand, whose names are known to be plain ones. */
export function apiCallFor(errand: PodErrand, hostNamespace: string): ApiCall {
  const path = `/api/v1/namespaces/${hostNamespace}/pods/${errand.pod.name}/${errand.is}?${queryOf(errand)}`;
  return errand.is === "log" ? { method: "GET", path, headers: {} } : { path, ...handshakeFor(errand.upgrade) };
}

function queryOf(errand: PodErrand): URLSearchParams {
  if (errand.is === "portforward") return new URLSearchParams(given({ ports: errand.ports.join() }));
  const { container } = errand;
  if (errand.is === "log") return new URLSearchParams(given({ container, ...errand.options }));
  const query = new URLSearchParams(given({ container, ...errand.streams }));
  for (const word of errand.is === "exec" ? errand.command : []) query.append("command", word);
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
