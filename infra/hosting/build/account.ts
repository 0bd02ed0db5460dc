import type { AnyObject } from "../../../shared/k8s/mod.ts";
import { sideOf } from "../../../shared/routing/mod.ts";
import { functionPermissions, rbacManifests } from "../../commands/rbac/mod.ts";
import type { Order } from "./target.ts";

export function accountName({ fn }: Order): string {
  return `podferry-${fn.name}`;
}

/** The function's namespace and service account, with the least that it needs in its cluster. */
export function accountManifests(order: Order): AnyObject[] {
  const { fn, namespace, site } = order;
  const name = accountName(order);
  const links = site?.config.links.filter((link) => link[sideOf(fn.definition)] === site.cluster) ?? [];
  return [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace, name } },
    ...rbacManifests(functionPermissions(fn, links), name, { kind: "ServiceAccount", namespace, name }),
  ];
}
