// A tenant's site need not know of `dns`, and then serves tenant-dns no events. So that function is woken from here.
import { fenced, type LinkContext, NAMESPACE, type Outcome } from "podferry";
import { LENT_NAMESPACE, MOST_LISTED_NAMESPACES, NAMESPACE_LIST } from "podferry/policy";

export async function announce(name: string, context: LinkContext): Promise<Outcome> {
  const { tenant, host } = context;
  const lent = await fenced(LENT_NAMESPACE, { name }, host, context);
  const { state, object: namespace } = await tenant.get(NAMESPACE, { name });
  if (!namespace) return state === "deleted" ? lent.retract() : undefined;
  const version = namespace.metadata.resourceVersion;
  if (lent.current?.version === version) return undefined;
  if (await isListBehind(name, context)) return { waitingFor: "the tenant's list of namespaces to have it" };
  return lent.emit({ ...LENT_NAMESPACE, metadata: { name }, version });
}

async function isListBehind(name: string, { link, tenant }: LinkContext): Promise<boolean> {
  if (!link.listsNamespaces) return false;
  const { names = [] } = (await tenant.get(NAMESPACE_LIST, { name: link.tenant })).object ?? {};
  return !names.includes(name) && names.length < MOST_LISTED_NAMESPACES;
}
