import { messageOf } from "../../../shared/diagnostics/mod.ts";
import {
  GRPC_ROUTE,
  HTTP_ROUTE,
  hasStatus,
  INGRESS,
  type Kind,
  NAMESPACE,
  NODE,
  POD,
  SERVICE,
  VOLUME_CLAIM,
} from "../../../shared/k8s/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import {
  type ClusterLists,
  type Heartbeats,
  howToAllowInspection,
  mirrorsOf,
  type Scope,
  UNFINISHED,
} from "../inspect/mod.ts";
import { carriedBy } from "./carried-by.ts";
import { findGaps } from "./find-gaps.ts";
import type { NotCarried, Uncounted } from "./gap.ts";
import { groupBy } from "./group-by.ts";
import { CARRYING_KEYS, COUNTED_KINDS } from "./kinds.ts";
import type { Subject } from "./subject.ts";
import { Workloads } from "./workloads.ts";

const ALL_KINDS = [VOLUME_CLAIM, SERVICE, ...COUNTED_KINDS];
const EXPOSED_KINDS = [INGRESS, HTTP_ROUTE, GRPC_ROUTE, SERVICE];

export interface Census {
  notCarried: NotCarried[];
  uncounted: Uncounted[];
}

type Obstacle = Pick<Uncounted, "error" | "fix"> & { kinds: Kind[] };

/** It never throws: what cannot be listed is told as uncounted. */
export async function takeCensus(
  config: LinkConfig,
  askSites: () => Promise<Heartbeats>,
  scope: Scope,
  lists: ClusterLists,
): Promise<Census> {
  const { name, tenant, host } = config;
  const obstacles: Obstacle[] = [];
  const censusOf = (notCarried: NotCarried[]): Census => ({ notCarried, uncounted: grouped(name, obstacles) });
  if (!scope.sees(tenant)) {
    obstacles.push({
      kinds: ALL_KINDS,
      error: `--cluster leaves ${tenant} out`,
      fix: `run it with --cluster ${tenant}`,
    });
    return censusOf([]);
  }

  const list: Subject["list"] = (kind) =>
    lists.of(tenant, kind).catch((error) => {
      obstacles.push({ kinds: [kind], ...obstacleOf(error, tenant) });
      return undefined;
    });
  try {
    const [beats, workloads] = await Promise.all([askSites(), workloadsOf(config, scope, lists)]);
    const { link, isRouted, knowsOffers } = carriedBy(config, beats, scope.sees(host));
    if (!knowsOffers) {
      const error = `only ${host}'s config says what it exposes, and the link is not running`;
      obstacles.push({ kinds: EXPOSED_KINDS, error, fix: 'ask again while "podferry up" runs at both sites' });
    }
    const siblings = scope.config.links.filter((each) => each.tenant === tenant && each.name !== name);
    return censusOf(await findGaps({ link, siblings, isRouted, workloads, list }, { knowsOffers }));
  } catch (error) {
    obstacles.push({ kinds: ALL_KINDS, error: messageOf(error), fix: "see that both clusters answer, and try again" });
    return censusOf([]);
  }
}

async function workloadsOf(link: LinkConfig, scope: Scope, lists: ClusterLists): Promise<Workloads> {
  const { tenant } = link;
  const [nodes, namespaces, pods, services] = await Promise.all([
    lists.of(tenant, NODE),
    lists.of(tenant, NAMESPACE, { metadataOnly: true }),
    lists.of(tenant, POD, { fieldSelector: UNFINISHED }),
    lists.of(tenant, SERVICE),
  ]);
  return new Workloads(link, { mirrors: await mirrorsOf(link, scope, nodes), namespaces, pods, services });
}

function obstacleOf(error: unknown, tenant: string): Omit<Obstacle, "kinds"> {
  if (!hasStatus(error, 403))
    return { error: messageOf(error), fix: `see that ${tenant}'s API serves them, and try again` };
  return { error: `these credentials may not list them in ${tenant}`, fix: howToAllowInspection(tenant) };
}

function grouped(link: string, obstacles: Obstacle[]): Uncounted[] {
  return [...groupBy(obstacles, ({ error }) => error)].map(([error, alike]) => {
    const kinds = [...new Set(alike.flatMap((each) => each.kinds.map(({ kind }) => kind)))].sort();
    const keys = [...new Set(kinds.flatMap((kind) => CARRYING_KEYS[kind] ?? []))];
    return { link, kinds, keys, error, fix: (alike[0] as Obstacle).fix };
  });
}
