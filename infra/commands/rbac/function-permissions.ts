import { groupOf, guessPlural, type Kind, NAMESPACE, sameKind } from "../../../shared/k8s/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import { isVirtual, type Side } from "../../../shared/protocol/mod.ts";
import { type NamedFunction, sideOf } from "../../../shared/routing/mod.ts";
import type { Use } from "../../../shared/sdk/mod.ts";
import { merged, type Permission, type PluralOf } from "./permission.ts";

export type DefinedFunction = Pick<NamedFunction, "name" | "definition">;

/** What one function needs in the cluster on one side, for these links. By default, on its own side. */
export function functionPermissions(
  fn: DefinedFunction,
  links: LinkConfig[],
  side: Side = sideOf(fn.definition),
  pluralOf: PluralOf = pluralsIn([fn]),
): Permission[] {
  const { name, definition } = fn;
  const rereads = definition.on
    .filter((trigger) => trigger.side === side && !isVirtual(trigger))
    .map(({ apiVersion, kind }): Use => ({ apiVersion, kind, verbs: ["get"] }));
  const stated = (definition.uses ?? [])
    .filter((use) => (use.side ?? sideOf(definition)) === side)
    .filter(({ neededFor }) => !neededFor || links.some((link) => neededFor(link)));
  const fillsHostNamespaces = side === "host" && definition.writes === "host";
  const uses: Use[] = [
    ...rereads,
    ...stated.map(withReread),
    ...(fillsHostNamespaces ? [{ ...NAMESPACE, verbs: ["get", "create", "patch"] } satisfies Use] : []),
  ];
  return merged([
    { group: "", resource: "namespaces", name: "kube-system", verbs: ["get"], neededBy: [name] },
    ...uses.map((use) => ({
      group: groupOf(use),
      resource: use.subresource ? `${pluralOf(use)}/${use.subresource}` : pluralOf(use),
      verbs: use.verbs.flatMap((verb) => (verb === "apply" ? ["create", "patch"] : verb)),
      neededBy: [name],
    })),
  ]);
}

/** After a conflict, the runtime reads the object live. */
function withReread(use: Use): Use {
  const writes = !use.subresource && use.verbs.some((verb) => verb !== "list");
  return writes ? { ...use, verbs: [...use.verbs, "get"] } : use;
}

/** The plurals that these functions state, and a guess at the others. */
export function pluralsIn(functions: DefinedFunction[]): PluralOf {
  const stated = functions.flatMap(({ definition }) => definition.uses ?? []).filter(({ plural }) => plural);
  return (kind: Kind) => stated.find((use) => sameKind(use, kind))?.plural ?? guessPlural(kind);
}
