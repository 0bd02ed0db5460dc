import { DEFINITION, groupOf, isCustomKind, type Kind, UnknownKindError } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import { runsFor } from "../../../shared/routing/mod.ts";
import { isBuiltIn } from "../../hosting/built-ins.ts";
import { unlessForbidden, withTimeout } from "../inspect/mod.ts";
import { pluralsIn } from "../rbac/mod.ts";
import { type Finding, failed, ok, type Setup, warning } from "./finding.ts";

interface SyncedKind {
  kind: Kind;
  /** The plural that the config states, or else the regular one. */
  plural: string;
  /** The sync's name. */
  by: string;
  /** Whether the cluster gets a host's definition if it has none. */
  getsDefinition: boolean;
}

/** Checks that the cluster serves each kind that its links sync or return, under the plural that the config has. */
export function syncedKinds(client: KubeClient, setup: Setup): Promise<Finding[]> {
  return Promise.all(kindsSyncedIn(client.name, setup).map((synced) => checkKind(client, synced)));
}

function kindsSyncedIn(cluster: string, { scope, functions }: Setup): SyncedKind[] {
  const pluralOf = pluralsIn(functions);
  return functions.flatMap((fn) => {
    const { sync, parts } = fn.definition;
    const links = scope.links.filter((link) => [link.tenant, link.host].includes(cluster) && runsFor(fn, link));
    if (!sync || !fn.syncName || links.length === 0) return [];
    const isOnlyTenant = links.every(({ tenant }) => tenant === cluster);
    const isReturned = ({ kind }: Kind): boolean =>
      links.some((link) => parts?.[`return-${kind.toLowerCase()}`]?.runsFor?.(link));
    return [sync.kind, ...sync.returns.filter(isReturned)].map((kind) => ({
      kind,
      plural: pluralOf(kind),
      by: fn.name,
      getsDefinition: kind === sync.kind && isOnlyTenant && isCustomKind(kind),
    }));
  });
}

async function checkKind(client: KubeClient, synced: SyncedKind): Promise<Finding> {
  const { kind, plural, by } = synced;
  const named = `${kind.kind} in ${kind.apiVersion}`;
  const served = await client.resource(kind, withTimeout().signal).catch((error) => {
    if (!(error instanceof UnknownKindError)) throw error;
  });
  if (served?.plural === plural) return ok(`it serves ${named}, for ${by}`);
  if (served) {
    const fix = `give that kind "plural: ${served.plural}", and apply what "podferry rbac" then prints`;
    return failed(`it calls ${named} "${served.plural}", and ${by} has "${plural}"`, fix);
  }
  const lack = `it has no kind ${named}, which ${by} carries`;
  // No config names a built-in's kinds, and a cluster may have only some of the Gateway API's.
  const isOptional = isBuiltIn(by);
  if (!synced.getsDefinition) {
    if (isOptional) return warning(lack, "install its CRD, if such objects are to be carried");
    return failed(lack, "check the spelling, or install its CRD");
  }
  const definition = `${plural}.${groupOf(kind)}`;
  if (await hasDefinition(client, definition)) {
    if (isOptional) return warning(lack, `upgrade its own CRD ${definition}, if such objects are to be carried`);
    return failed(lack, `name a version that its own CRD ${definition} serves, or upgrade that CRD`);
  }
  return ok(`it has no kind ${named} yet, and is to get its host's definition`);
}

/** The check of permissions reports it if the credentials may not look. */
async function hasDefinition(client: KubeClient, name: string): Promise<boolean> {
  const read = client.get(DEFINITION, { name }, { metadataOnly: true, ...withTimeout() });
  return (await unlessForbidden(read)) !== undefined;
}
