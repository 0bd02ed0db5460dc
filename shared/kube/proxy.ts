import { BlockList, isIP } from "node:net";
import process from "node:process";

const LOOPBACK = ["127.0.0.0/8", "::1"];

/** The proxy that the environment names for a server, by kubectl's rules, in which `NO_PROXY` may hold CIDR ranges. */
export function proxyFor(server: URL, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const secure = server.protocol === "https:";
  const proxy = secure ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  if (!proxy || server.hostname === "localhost") return undefined;
  const host = withoutBrackets(server.hostname);
  const port = server.port || (secure ? "443" : "80");
  const exemptions = [...LOOPBACK, ...(env.NO_PROXY || env.no_proxy || "").toLowerCase().split(",")];
  if (exemptions.some((exemption) => covers(exemption.trim(), host, port))) return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

export function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)\]$/, "$1");
}

function covers(exemption: string, host: string, port: string): boolean {
  if (exemption === "*") return true;
  const [, name = exemption, onlyPort = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(exemption) ?? [];
  if (name === "" || onlyPort !== port) return false;
  if (isIP(host)) return inRange(withoutBrackets(name), host);
  const domain = name.replace(/^\*\./, ".");
  return domain.startsWith(".") ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inRange(range: string, address: string): boolean {
  const family = isIP(address) === 6 ? "ipv6" : "ipv4";
  const width = family === "ipv6" ? 128 : 32;
  const [, network = range, bits = width] = /^(.*)\/(\d+)$/.exec(range) ?? [];
  if (isIP(network) !== isIP(address) || Number(bits) > width) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(address, family);
}
