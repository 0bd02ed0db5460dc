// The keys of `podferry.yaml`, with their defaults and descriptions. podferry.schema.json is written from these.

import * as z from "zod";
import type { Config, LinksFrom } from "../config.ts";
import { clusterSchema, kubeletSchema } from "./cluster.ts";
import { demandSchema } from "./demand.ts";
import { functionSchema } from "./function.ts";
import { natsSchema } from "./nats.ts";
import { dnsSchema, exposeSchema, networkSchema } from "./network.ts";
import { nodePolicySchema } from "./node-policy.ts";
import { podPolicySchema } from "./pod-policy.ts";
import { quotaSchema } from "./quota.ts";
import { attempt, byteSize, dnsLabel, durationUpTo } from "./scalars.ts";
import { storageSchema } from "./storage.ts";
import { checkNoRivalSync, syncSchema } from "./sync.ts";

export const linkSchema = z.strictObject({
  tenant: dnsLabel.describe("The cluster where people submit pods."),
  host: dnsLabel.describe("The cluster whose nodes run them."),
  shard: dnsLabel.optional().describe("Leaves this link to `podferry up --shard NAME`."),
  nodes: nodePolicySchema.prefault({}).describe("Which nodes are lent, and how their mirrors look."),
  pods: podPolicySchema.prefault({}).describe("Which pods are forwarded, and what they may do."),
  storage: storageSchema.optional().describe("Gives the tenant's claims volumes on the host. true takes the defaults."),
  dns: dnsSchema.optional().describe("Gives the tenant a DNS of its own on the host. true takes the defaults."),
  expose: exposeSchema.optional().describe("Ingresses, routes, load balancers and node ports."),
  network: networkSchema
    .optional()
    .describe("Network policies, isolation, endpoints beyond the host, and cluster IPs."),
  quota: quotaSchema.optional().describe("Bounds all of the tenant's namespaces together, as a ResourceQuota's hard."),
  demand: demandSchema.optional().describe("Lets pending pods make the host add nodes. true takes the defaults."),
  sync: syncSchema.optional().describe("Further kinds that are kept on the other side."),
});

const history = z
  .strictObject({
    maxAge: durationUpTo("3650d").prefault("24h").describe("How long an event is kept."),
    maxBytes: byteSize.prefault("128Mi").describe("How large each history stream may grow."),
  })
  .transform(({ maxAge, maxBytes }) => ({ maxAgeMs: maxAge, maxBytes }));

/** From a `podferry.yaml` whose links are expanded to a `Config`. Relative paths start at `folder`. */
export function configSchema(folder: string): z.ZodType<Config> {
  return z
    .strictObject({
      $schema: z.string().optional().describe("Where an editor finds this schema."),
      nats: natsSchema(folder).prefault({}).describe("The bus. Default: `podferry up` starts its own nats-server."),
      history: history.prefault({}).describe("How much is kept for events, trace and replay."),
      clusters: z
        .record(dnsLabel, clusterSchema(folder).prefault({}))
        .refine((clusters) => Object.keys(clusters).length > 0, "must not be empty")
        .describe("Tenants and hosts, by name."),
      linkDefaults: linkSchema
        .omit({ tenant: true })
        .partial()
        .optional()
        .describe("What a link has for each key it omits."),
      links: z
        .array(linkSchema.transform(attempt(checkNoRivalSync)))
        .optional()
        .describe("Each lends one host's nodes to one tenant."),
      linksFrom: z
        .lazy(() => linksFromSchema(folder))
        .optional()
        .describe("Takes further links from Link objects."),
      functions: z.array(functionSchema(folder)).prefault([]).describe("Your functions, and built-ins run elsewhere."),
    })
    .meta({ title: "podferry.yaml" })
    .transform(({ nats, history, clusters, links = [], linksFrom, functions }) => ({
      nats,
      history,
      clusters: Object.fromEntries(Object.entries(clusters).map(([name, cluster]) => [name, { name, ...cluster }])),
      links: links.map((entry) => ({ name: `${entry.tenant}:${entry.host}`, ...entry })),
      linksFrom,
      functions,
    }));
}

function linksFromSchema(folder: string): z.ZodType<LinksFrom> {
  return z.strictObject({
    cluster: dnsLabel.describe("The cluster that has them, and is their host."),
    namespace: dnsLabel.prefault("podferry").describe("The namespace of the Links and their Secrets."),
    kubelet: kubeletSchema(folder).optional().describe("The kubelet API of each of their tenants that states none."),
  });
}
