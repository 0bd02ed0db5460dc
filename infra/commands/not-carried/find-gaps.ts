import { groupOf, type Kind, type KubeObject, keyOf, matchesSelector } from "../../../shared/k8s/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import { balancerGaps } from "./balancers.ts";
import { claimGaps } from "./claims.ts";
import { endpointGaps } from "./endpoints.ts";
import type { Gap, NotCarried } from "./gap.ts";
import { groupBy } from "./group-by.ts";
import { ingressGaps } from "./ingresses.ts";
import { nodePortGaps } from "./node-ports.ts";
import { routeGaps } from "./routes.ts";
import { budgetGaps, policyGaps } from "./safeguards.ts";
import type { Subject } from "./subject.ts";

type Finder = (subject: Subject) => Promise<Gap[]> | Gap[];

const FINDERS: Finder[] = [claimGaps, endpointGaps, policyGaps, budgetGaps];
/** These need to know what the host offers under `expose`. */
const EXPOSURE_FINDERS: Finder[] = [ingressGaps, routeGaps, balancerGaps, nodePortGaps];

/** What a link leaves behind, by kind and cause. */
export async function findGaps(subject: Subject, { knowsOffers = true } = {}): Promise<NotCarried[]> {
  const { link, workloads } = subject;
  if (workloads.forwarded.length === 0) return [];
  const list: Subject["list"] = async (kind) =>
    (await subject.list(kind))?.filter((each) => !isSynced(kind, each, link));
  const finders = knowsOffers ? [...FINDERS, ...EXPOSURE_FINDERS] : FINDERS;
  const gaps = (await Promise.all(finders.map((find) => find({ ...subject, list })))).flat();
  return [...groupBy(gaps, ({ kind, why }) => `${kind} ${why}`).values()].map((alike) => {
    const { kind, key, why, fix } = alike[0] as Gap;
    const objects = alike.map(({ object }) => keyOf(object)).sort();
    return { link: link.name, kind, key, count: objects.length, objects, why, fix };
  });
}

/** A link's `sync` may carry any kind as it is. */
function isSynced(kind: Kind, { metadata }: KubeObject, { sync = [] }: LinkConfig): boolean {
  return sync
    .filter((entry) => entry.from === "tenant" && entry.kind === kind.kind && groupOf(entry) === groupOf(kind))
    .some(({ selector = [] }) => matchesSelector(selector, metadata.labels));
}
