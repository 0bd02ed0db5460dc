import { DEFINITION, groupOf, guessPlural, type KubeObject, pickEntries, sameJson } from "../../k8s/mod.ts";
import type { Link } from "../../policy/mod.ts";
import { LABEL } from "../../protocol/mod.ts";
import type { SyncFunction } from "../contract.ts";
import type { KindSync } from "./sync.ts";

/** An API server takes no definition in a group of Kubernetes' own without this annotation. */
const APPROVAL = "api-approved.kubernetes.io";

/**
 * The host's definition of the kind → one in a tenant that has none. It has the one version, and no conversion webhook.
 * It is never deleted, since that would delete the tenant's objects.
 */
export function copyDefinition({ kind, plural = guessPlural(kind) }: KindSync): SyncFunction<Link> {
  const group = groupOf(kind);
  const name = `${plural}.${group}`;
  const where = ({ metadata }: KubeObject): boolean => metadata.name === name;
  return {
    on: [
      { side: "host", ...DEFINITION, confidential: true, where },
      { side: "tenant", ...DEFINITION, metadataOnly: true, where },
    ],
    writes: "tenant",
    uses: [{ ...DEFINITION, verbs: ["create", "patch"] }],
    keys: ({ subject }) => (subject === name ? [name] : []),

    async handle(_event, { link, tenant, host, target }) {
      const { object: current } = await tenant.get(DEFINITION, { name }, { from: "live" });
      const version = kind.apiVersion.slice(group.length + 1);
      const isOurs =
        current?.metadata.labels?.[LABEL.syncedFrom] === link.host && current.spec.versions[0]?.name === version;
      if (current && !isOurs) return;
      const { object: source } = await host.get(DEFINITION, { name }, { from: "live" });
      const served = source?.spec.versions.find((each) => each.name === version && each.served);
      if (!source || !served || source.spec.names.kind !== kind.kind) return;

      const versions = [{ ...served, storage: true }];
      if (current) {
        if (!sameJson(current.spec.versions, versions)) await target.patch(current, { spec: { versions } });
        return;
      }
      const labels = { [LABEL.syncedFrom]: link.host };
      const annotations = pickEntries(source.metadata.annotations, (key) => key === APPROVAL);
      const { names, scope } = source.spec;
      await target.create({
        ...DEFINITION,
        metadata: { name, labels, annotations },
        spec: { group, names, scope, versions },
      });
    },
  };
}
