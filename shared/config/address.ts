import { isIPv6 } from "node:net";
import { UsageError } from "../diagnostics/mod.ts";
import type { Address } from "./config.ts";

/** Reads `HOST:PORT`. An IPv6 host is in brackets, and an empty one means every IPv4 interface. */
export function parseAddress(text: string): Address {
  const [, ipv6, name, port] = /^(?:\[(.+)\]|([\w.-]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535 || (ipv6 !== undefined && !isIPv6(ipv6))) {
    throw new UsageError(
      `${JSON.stringify(text)} is not an address: expected HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080`,
    );
  }
  return { host: ipv6 ?? (name || "0.0.0.0"), port: Number(port) };
}

/** Whether a listener on this host takes every interface, so that the host is no address to dial. */
export function isWildcard(host: string): boolean {
  return /^[0.:]+$/.test(host);
}
