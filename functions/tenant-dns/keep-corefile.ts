import { CONFIG_MAP, LABEL, type LinkContext, NAMESPACE, POD, SYSTEM_NAMESPACE } from "podferry";
import { ANNOTATION, digest, MOST_LISTED_NAMESPACES, NAMESPACE_LIST, tryEach } from "podferry/policy";
import { corefileFor } from "./corefile.ts";
import { recorded, update } from "./keep.ts";
import { DNS_NAME, dnsConfigMap } from "./objects.ts";

export async function keepCorefile(context: LinkContext): Promise<void> {
  const { link, host, target } = context;
  const { object: current } = await host.get(CONFIG_MAP, { namespace: SYSTEM_NAMESPACE, name: DNS_NAME });
  const namespaces = await lentNamespaces(context);
  if (!namespaces) return;
  const { text, leftOut } = corefileFor(link, namespaces);
  const wanted = dnsConfigMap(text);
  await (current ? update(current, wanted, context) : target.create(recorded(wanted)));
  await refreshPods(digest(text, 12), context);
  if (leftOut.length > 0 || namespaces.length === MOST_LISTED_NAMESPACES) {
    const served = namespaces.length - leftOut.length;
    throw new Error(`the Corefile is full, so only the oldest ${served} namespaces have names: narrow pods.namespaces`);
  }
}

/** Unset while the bus cannot tell. */
async function lentNamespaces({ link, tenant }: LinkContext): Promise<string[] | undefined> {
  const names = link.listsNamespaces
    ? (await tenant.get(NAMESPACE_LIST, { name: link.tenant })).object?.names
    : (await tenant.list(NAMESPACE, { limit: MOST_LISTED_NAMESPACES })).map(({ metadata }) => metadata.name).sort();
  return names?.slice(0, MOST_LISTED_NAMESPACES);
}

/** A kubelet refreshes a mounted ConfigMap only about once a minute, or when the pod changes. */
async function refreshPods(version: string, { host, target }: LinkContext): Promise<void> {
  const labelSelector = `${LABEL.component}=${DNS_NAME}`;
  const pods = await host.list(POD, { namespace: SYSTEM_NAMESPACE, labelSelector, from: "live" });
  const behind = pods.filter(({ metadata }) => metadata.annotations?.[ANNOTATION.corefile] !== version);
  const patch = { metadata: { annotations: { [ANNOTATION.corefile]: version } } };
  await tryEach(behind.map((pod) => () => target.patch(pod, patch)));
}
