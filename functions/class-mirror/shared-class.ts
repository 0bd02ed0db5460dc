// One host's part in a class that several may lend.
import { LABEL, type LinkConfig } from "podferry";
import { DEFAULT_CLASS, isDefaultClass, pickEntries, type StorageClass, type TopologyTerm } from "podferry/k8s";
import { addedLabels, hostOfTerm, hostsOf, type LentClass, lentNameOf } from "podferry/policy";

/** A tenant, as one of its links sees it. */
export interface Tenant {
  classes: StorageClass[];
  link: LinkConfig;
  /** The hosts of the links that come before this one in the config. */
  earlierHosts: string[];
}

/** The class with this host's terms. The host whose terms come first also decides the rest. */
export function withHost(current: StorageClass, lentClass: LentClass, tenant: Tenant): StorageClass {
  const allowedTopologies = withTerms(current, termsOf(lentClass, tenant.link), tenant);
  const shared = { ...current, allowedTopologies };
  if (hostsOf(shared)[0] !== tenant.link.host) return shared;
  const isDefault = lentClass.isDefault && !tenant.classes.some((other) => outranks(other, current, tenant));
  const annotations = {
    ...pickEntries(current.metadata.annotations, (key) => key !== DEFAULT_CLASS),
    ...(isDefault && { [DEFAULT_CLASS]: "true" }),
  };
  return {
    ...shared,
    metadata: { ...current.metadata, annotations },
    allowVolumeExpansion: lentClass.allowVolumeExpansion,
  };
}

/** A host's terms keep their place, unless that is ahead of an earlier link's. */
function withTerms(current: StorageClass, own: TopologyTerm[], { link, earlierHosts }: Tenant): TopologyTerm[] {
  const present = hostsOf(current);
  const at = present.indexOf(link.host);
  const staysInPlace = at >= 0 && !present.slice(at).some((host) => earlierHosts.includes(host));
  const hosts = staysInPlace ? present : [...present.filter((host) => host !== link.host), link.host];
  return hosts.flatMap((host) =>
    host === link.host ? own : (current.allowedTopologies ?? []).filter((term) => hostOfTerm(term) === host),
  );
}

/** An API server refuses a term that is there twice. */
function termsOf({ topologies }: LentClass, link: LinkConfig): TopologyTerm[] {
  const added = addedLabels(link);
  const terms = (topologies.length > 0 ? topologies : [{}]).map(({ matchLabelExpressions = [] }: TopologyTerm) => ({
    matchLabelExpressions: [
      { key: LABEL.host, values: [link.host] },
      ...matchLabelExpressions.filter(({ key }) => !Object.hasOwn(added, key)),
    ],
  }));
  return [...new Map(terms.map((term) => [JSON.stringify(term), term])).values()];
}

/** The tenant's own default comes first, and then an earlier link's. */
function outranks(other: StorageClass, { metadata }: StorageClass, { earlierHosts }: Tenant): boolean {
  if (other.metadata.name === metadata.name || !isDefaultClass(other)) return false;
  return lentNameOf(other) === undefined || earlierHosts.includes(hostsOf(other)[0] ?? "");
}
