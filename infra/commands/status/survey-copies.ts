import { messageOf } from "../../../shared/diagnostics/mod.ts";
import { NAMESPACE, type Namespace } from "../../../shared/k8s/mod.ts";
import { coversNamespace, type LinkConfig, ownerOf } from "../../../shared/policy/mod.ts";
import { ANNOTATION } from "../../../shared/protocol/mod.ts";
import { asSyncedCopy, findSynced, type Scope, type SyncedCopy } from "../inspect/mod.ts";

/** One slow extension of a cluster's API holds `status` up for no longer than this. */
const SEARCH_MS = 4000;

export interface CopySurvey {
  copies: SyncedCopy[];
  /** By link: the tenant's namespaces that are outside its `pods.namespaces`. */
  outside: Map<string, Set<string>>;
  /** The parts of the API that did not answer. */
  unsearched: string[];
}

/** The copies that syncs have made in a cluster, as far as it shows them in time. */
export async function surveyCopies(scope: Scope, cluster: string): Promise<CopySurvey> {
  const survey: CopySurvey = { copies: [], outside: new Map(), unsearched: [] };
  const onFailure = (what: string, error: unknown): void => {
    survey.unsearched.push(`${what}: ${messageOf(error)}`);
  };
  try {
    const client = scope.client(cluster);
    const signal = AbortSignal.timeout(SEARCH_MS);
    const [{ objects }, namespaces] = await Promise.all([
      findSynced(client, { onFailure, signal }),
      client.list(NAMESPACE, { metadataOnly: true, signal }),
    ]);
    survey.copies = objects.flatMap((object) => asSyncedCopy(object, cluster) ?? []);
    for (const link of scope.links) {
      const names = namespaces.flatMap((namespace) => nameIfOutside(namespace, link, cluster) ?? []);
      survey.outside.set(link.name, new Set(names));
    }
  } catch (error) {
    onFailure("all kinds", error);
  }
  return survey;
}

/** The tenant's config has the selector. A host knows of it only by what `namespace-sync` has noted there. */
function nameIfOutside(namespace: Namespace, link: LinkConfig, cluster: string): string | undefined {
  const { name, annotations } = namespace.metadata;
  if (cluster === link.tenant) return coversNamespace(link, namespace) ? undefined : name;
  const owner = ownerOf(namespace);
  const isOfLink = cluster === link.host && owner?.tenant === link.tenant;
  return isOfLink && annotations?.[ANNOTATION.kept] === "OutsideSelector" ? owner.namespace : undefined;
}
