// Real CoreDNS on loopback: one that stands for the host's, and one with the Corefile that podferry keeps.
import { Resolver } from "node:dns/promises";
import { renameSync } from "node:fs";
import { freePort } from "../../infra/programs/mod.ts";
import { type Scene, until } from "../support/mod.ts";

export const OUTSIDE = { name: "www.outside.test", address: "192.0.2.9" };

export interface DnsServer {
  address: string;
  /** The records of a full name, or the code of the error, such as ENOTFOUND for NXDOMAIN. */
  ask(name: string, type?: string): Promise<unknown>;
  load(corefile: string): void;
}

export function startHostDns(scene: Scene, domain: string): Promise<DnsServer> {
  const kubernetes = `kubernetes {\n kubeconfig ${scene.host.kubeconfig} host\n pods insecure\n}`;
  const outside = `template IN A {\n answer "{{ .Name }} 5 IN A ${OUTSIDE.address}"\n}`;
  return startDns(scene, `${domain} {\n${kubernetes}\n}\n. {\n${outside}\n}\n`);
}

/** `upstream` stands for /etc/resolv.conf. */
export async function startDns({ workspace }: Scene, corefile: string, upstream = ""): Promise<DnsServer> {
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const file = workspace.write(`dns-${port}/Corefile`, "");
  const load = (text: string): void => {
    const onLoopback = text
      .replaceAll("/etc/resolv.conf", upstream)
      .replace(/^(health|ready) :\d+/gm, "$1 127.0.0.1:0")
      .replace(/^\S*\.\S*( \S+)? \{$/gm, "$&\nbind 127.0.0.1");
    renameSync(workspace.write(`dns-${port}/next`, onLoopback), file);
  };
  load(corefile);
  workspace.run(await workspace.lab.program("coredns"), ["-dns.port", String(port), "-conf", file]);
  const ask = (name: string, type = "A"): Promise<unknown> => {
    const resolver = new Resolver({ timeout: 2000, tries: 2 });
    resolver.setServers([address]);
    return resolver.resolve(name, type).catch(({ code }) => code);
  };
  await until("CoreDNS answers", async () => String(await ask(OUTSIDE.name)) === OUTSIDE.address);
  return { address, ask, load };
}
