import type { Logger } from "../../shared/diagnostics/mod.ts";
import type { LinkConfig } from "../../shared/policy/mod.ts";
import { firstFew } from "../commands/terminal/wording.ts";
import type { Share } from "./share.ts";

export const HOW_TO_TURN_DNS_ON = `give the link "dns: true" in its host's config, or pass --with dns`;

export function harmWithoutDns(host: string): string {
  return `db.shop in a forwarded pod reaches ${host}'s own shop/db, if there is one, and never the tenant's`;
}

/** The host's config decides `dns`, so a process that runs only the tenant's side cannot be sure. */
export function adviseOnDns({ links, clusters }: Share, log: Logger): void {
  const without = links.filter(({ dns }) => !dns);
  const warn = (some: LinkConfig[], state: string): void => {
    if (some.length === 0) return;
    const names = firstFew(some.map(({ name }) => name));
    log.warn(`dns is off for ${names}${state}, so ${harmWithoutDns("the host")}: ${HOW_TO_TURN_DNS_ON}`);
  };
  warn(
    without.filter(({ host }) => clusters.includes(host)),
    "",
  );
  warn(
    without.filter(({ host }) => !clusters.includes(host)),
    " unless the host's own config has it",
  );
}
