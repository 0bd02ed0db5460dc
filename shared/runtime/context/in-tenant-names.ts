import { type Kind, type KubeObject, NAMESPACE, sameKind } from "../../k8s/mod.ts";
import {
  homeOf,
  hostNamespace,
  inNamespace,
  namespaceOnHost,
  ownerOf,
  tenantOfClusterScoped,
} from "../../policy/mod.ts";
import { LABEL } from "../../protocol/mod.ts";
import type { Query } from "../../routing/mod.ts";
import type { Cluster } from "../environment.ts";

/**
 * A host as one tenant's functions see it: each namespace name stands for that tenant's host namespace, and
 * what podferry made for another tenant is not there. The system namespace is there only `withSystem`, since a
 * tenant can put any name in its events and questions.
 */
export function inTenantNames(host: Cluster, tenant: string, withSystem = false): Cluster {
  const onHost = withSystem ? namespaceOnHost : hostNamespace;
  const toHost = <T extends KubeObject>(object: T): T => {
    const home = homeOf(object, object.metadata);
    return home ? inNamespace(object, onHost(tenant, home)) : object;
  };
  const toTenant = <T extends KubeObject>(object: T, home: string | undefined): T =>
    home ? inNamespace(object, home) : object;

  const isVisible = (object: KubeObject): boolean => (tenantOfClusterScoped(object) ?? tenant) === tenant;

  return {
    resource: (kind) => host.resource(kind),
    create: (object, options) => host.create(toHost(object), options),
    apply: (object) => host.apply(toHost(object)),
    delete: (object, options) => host.delete(toHost(object), options),

    async dryRun(object) {
      const stored = await host.dryRun?.(toHost(object));
      return stored ? toTenant(stored, homeOf(object, object.metadata)) : object;
    },

    async patch(object, patch, options) {
      return toTenant(await host.patch(toHost(object), patch, options), homeOf(object, object.metadata));
    },

    async get(kind, name) {
      const found = await host.get(kind, toHost({ ...kind, metadata: name }).metadata);
      return found && isVisible(found) ? toTenant(found, homeOf(kind, name)) : undefined;
    },

    async list<T extends KubeObject>(kind: Kind<T>, query: Query): Promise<T[]> {
      const { namespace } = query;
      if (namespace && !sameKind(kind, NAMESPACE)) {
        const found = await host.list(kind, { ...query, namespace: onHost(tenant, namespace) });
        // An API server ignores the namespace for a kind that has none.
        return found.filter(isVisible).map((object) => toTenant(object, object.metadata.namespace && namespace));
      }
      if (!sameKind(kind, NAMESPACE) && !(await host.resource(kind)).namespaced) {
        return (await host.list(kind, query)).filter(isVisible);
      }
      const labelSelector = [`${LABEL.tenant}=${tenant}`, query.labelSelector].filter(Boolean).join();
      return (await host.list(kind, { ...query, labelSelector })).flatMap((object) => {
        const owner = ownerOf(object);
        return owner ? [inNamespace(object, owner.namespace)] : [];
      });
    },
  };
}
