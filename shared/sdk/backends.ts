// The Services to which a host's controller may send a tenant's traffic: the copies of the tenant's own.
import { isKind, type KubeObject, keyOf, NAMESPACE, type ObjectName, SERVICE, type Service } from "../k8s/mod.ts";
import { isCopyForPods, type Link } from "../policy/mod.ts";
import { EXPOSE_REASON, Refusal } from "../protocol/mod.ts";
import type { LinkContext, Trigger, Use } from "./contract.ts";

const MOST_BACKENDS = 256;

/**
 * The trigger for a guard that calls `whyNotBackends`. It wakes a namespace when a Service there must not be a backend.
 */
export const REFUSED_BACKENDS: Trigger<Link> = {
  side: "host",
  ...SERVICE,
  linkOnly: true,
  where: isRefused,
  keys: ({ data, shared }) => (!shared && data.metadata.namespace && isRefused(data) ? [data.metadata.namespace] : []),
};

/** What `whyNotBackends` reads live. */
export const BACKEND_USES: Use[] = [{ side: "tenant", ...SERVICE, verbs: ["get"] }];

/** Why these Services must not be backends. One that does not exist passes, and is checked when it comes. */
export async function whyNotBackends(backends: ObjectName[], context: LinkContext): Promise<Refusal | undefined> {
  const { link, tenant } = context;
  const names = [...new Map(backends.map((name) => [keyOf(name), name])).values()];
  const refusal = (message: string): Refusal => new Refusal(EXPOSE_REASON.backend, message);
  const external = (name: ObjectName): Refusal =>
    refusal(`the Service ${keyOf(name)} is an ExternalName, which could lead anywhere in ${link.host}'s network`);
  if (names.length > MOST_BACKENDS) return refusal(`it has over ${MOST_BACKENDS} Services as backends`);

  // The host's own answers come first, so that a tenant which gives none cannot keep a refused backend in use.
  const uncopied: ObjectName[] = [];
  for (const name of names) {
    const service = await readOnHost(name, context);
    if (!service) uncopied.push(name);
    else if (!isCopyForPods(service))
      return refusal(`${link.host} has a Service ${keyOf(name)} that podferry did not make`);
    else if (isRefused(service)) return external(name);
  }
  for (const name of uncopied) {
    const { object: namespace } = await tenant.get(NAMESPACE, { name: name.namespace ?? "" });
    const original = namespace && (await tenant.get(SERVICE, name, { from: "live" })).object;
    if (original?.spec?.type === "ExternalName") return external(name);
  }
  return undefined;
}

/** State is trusted only where it shows a good copy, since it may not have the rest yet, or no longer. */
async function readOnHost(name: ObjectName, { host }: LinkContext): Promise<Service | undefined> {
  const { object } = await host.get(SERVICE, name);
  return object && !isRefused(object) ? object : (await host.get(SERVICE, name, { from: "live" })).object;
}

/**
 * Whether a host's Service must not be a backend. State has the spec of just those, and only the metadata of others.
 */
function isRefused(object: KubeObject): boolean {
  return isKind(SERVICE, object) && (!isCopyForPods(object) || object.spec?.type === "ExternalName");
}
