import { type Labels, mergePatch, NAMESPACE, type Namespace } from "../k8s/mod.ts";
import { ANNOTATION, LABEL, POD_SECURITY_LABEL, REASON, Refusal } from "../protocol/mod.ts";
import type { Link } from "./link.ts";
import { hostNamespace, SYSTEM_NAMESPACE, systemNamespace } from "./names.ts";

export function ownerLabels({ tenant }: Link, namespace: string): Labels {
  return { [LABEL.tenant]: tenant, ...(namespace !== SYSTEM_NAMESPACE && { [LABEL.tenantNamespace]: namespace }) };
}

/** The name on the host of a namespace as a function names it. */
export function namespaceOnHost(tenant: string, name: string): string {
  return name === SYSTEM_NAMESPACE ? systemNamespace(tenant) : hostNamespace(tenant, name);
}

function securityOf({ pods }: Link, name: string): string {
  return name === SYSTEM_NAMESPACE ? "restricted" : pods.security;
}

export function newHostNamespace(link: Link, name: string): Namespace {
  const security = securityOf(link, name);
  const labels = { ...ownerLabels(link, name), [POD_SECURITY_LABEL]: security };
  const annotations = {
    [ANNOTATION.peerId]: link.ids.tenant,
    [ANNOTATION.made]: "true",
    [ANNOTATION.security]: security,
  };
  return { ...NAMESPACE, metadata: { name, labels, annotations } };
}

/** Throws unless the host namespace is this very tenant's. */
export function checkOwnership(link: Link, { metadata }: Namespace): void {
  const { name, labels = {}, annotations = {} } = metadata;
  const actual = `the host namespace ${namespaceOnHost(link.tenant, name)}`;
  const wanted = Object.entries(ownerLabels(link, name));
  if (wanted.some(([key, value]) => labels[key] !== value)) {
    const marks = wanted.map((label) => label.join("=")).join(" and ");
    throw new Refusal(
      REASON.notOurs,
      `${actual} exists and is not podferry's; its owner can lend it by labelling it ${marks}`,
    );
  }
  if ((annotations[ANNOTATION.peerId] ?? link.ids.tenant) !== link.ids.tenant) {
    throw new Refusal(REASON.notOurs, `${actual} belongs to a different cluster that is also called ${link.tenant}`);
  }
}

/** What a host namespace lacks. A Pod Security level that the host's owner chose for a prepared one stays. */
export function hostNamespacePatch(link: Link, { metadata }: Namespace): object | undefined {
  const { labels = {}, annotations = {} } = metadata;
  const security = securityOf(link, metadata.name);
  const level = labels[POD_SECURITY_LABEL];
  const levelIsOurs = annotations[ANNOTATION.made] || level === undefined || level === annotations[ANNOTATION.security];
  const wanted = {
    labels: { ...labels, ...(levelIsOurs && { [POD_SECURITY_LABEL]: security }) },
    annotations: {
      ...annotations,
      [ANNOTATION.peerId]: link.ids.tenant,
      ...(levelIsOurs && { [ANNOTATION.security]: security }),
    },
  };
  return mergePatch({ metadata: { labels, annotations } }, { metadata: wanted });
}
