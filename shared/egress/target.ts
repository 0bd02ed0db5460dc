import { isIPv6, SocketAddress } from "node:net";

/** What a CONNECT request asks for. */
export interface Target {
  /** A name, or an IP address in its canonical form. */
  host: string;
  port: number;
}

const AUTHORITY = /^(?:\[(?<ipv6>[^\]]+)\]|(?<name>[\w.-]+)):(?<port>\d{1,5})$/;

/** Unset unless the text is `HOST:PORT`, with an IPv6 address in brackets. */
export function parseTarget(text: string): Target | undefined {
  const { ipv6, name, port: digits } = AUTHORITY.exec(text)?.groups ?? {};
  const port = Number(digits);
  if (!(port >= 1 && port <= 65_535)) return undefined;
  if (name !== undefined) return { host: name, port };
  return ipv6 !== undefined && isIPv6(ipv6) ? { host: canonical(ipv6), port } : undefined;
}

/** An IPv6 address has many spellings, and an object's status may hold any of them. A zone stays as it is. */
export function canonical(address: string): string {
  if (!isIPv6(address) || address.includes("%")) return address;
  return new SocketAddress({ address, family: "ipv6" }).address.replace(/^::ffff:(?=\d+\.)/, "");
}
