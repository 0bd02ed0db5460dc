import type { Account, Grant } from "./accounts.ts";

export function passwordVariable(site: string): string {
  return `PODFERRY_PASSWORD_${site.toUpperCase().replaceAll("-", "_")}`;
}

/** The accounts as nats-server reads them. Names and subjects are quoted, since a bare `$` begins a variable. */
export function serverConfig(accounts: Account[]): string {
  return [
    "# From `podferry accounts`. When the links change, print it anew and reload each server twice.",
    ...block("accounts {", accounts.flatMap(accountLines), "}"),
    "",
  ].join("\n");
}

function accountLines({ name, clusters, exports, imports, denied }: Account): string[] {
  const mappings = imports.flatMap(({ subject, alias }) => (alias ? [`"${subject}": "${alias}"`] : []));
  const settings = [
    "jetstream: enabled",
    `users: [{ user: "${name}", password: $${passwordVariable(name)} }]`,
    ...block(
      "default_permissions: { publish: { deny: [",
      denied.map((subject) => `"${subject}"`),
      "] } }",
    ),
    ...block("exports: [", exports.map(exportLine), "]"),
    ...block("imports: [", imports.map(importLine), "]"),
    ...block("mappings: {", mappings, "}"),
  ];
  return [
    `# For: podferry up ${clusters.map((cluster) => `--cluster ${cluster}`).join(" ")}`,
    ...block(`${accountName(name)}: {`, settings, "}"),
  ];
}

function exportLine({ subject, peer, streamed }: Grant): string {
  return `{ service: "${subject}", accounts: [${accountName(peer)}]${streamed ? ", response_type: stream" : ""} }`;
}

function importLine({ subject, owner, alias }: Grant): string {
  return `{ service: { account: ${accountName(owner)}, subject: "${subject}" }${alias ? `, to: "${alias}"` : ""} }`;
}

function accountName(site: string): string {
  return `"podferry-${site}"`;
}

function block(opening: string, lines: string[], closing: string): string[] {
  return lines.length > 0 ? [opening, ...lines.map((line) => `  ${line}`), closing] : [];
}
