// No event holds a Secret's value or a token, and a tenant's ConfigMaps and Services are told only by version.
// A host's volumes are not watched.

import {
  CONFIG_MAP,
  type Kind,
  type KubeObject,
  NAMESPACE,
  type ObjectName,
  PERSISTENT_VOLUME,
  type Pod,
  SECRET,
  SERVICE,
  sameKind,
} from "../../../shared/k8s/mod.ts";
import {
  type IssuedToken,
  isCopyForPods,
  referenceName,
  tokenProjections,
  trustBundleProjections,
} from "../../../shared/policy/mod.ts";
import {
  clusterLane,
  INGRESS_CERTIFICATES,
  linkLane,
  REFERENCE,
  type Reference,
  type Side,
} from "../../../shared/protocol/mod.ts";
import type { Instance, LiveReads, Query } from "../../../shared/routing/mod.ts";
import { NotListed } from "../../../shared/runtime/mod.ts";
import type { Past } from "./past.ts";

const FAKE_TEXT = "placeholder";

/** Live reads of one side, with fakes for what a recording cannot have. */
export function withFakes(recorded: LiveReads, side: Side, { link, cluster, side: own, fn }: Instance, past: Past) {
  const isTold = (kind: Kind): boolean =>
    fn.definition.on.some((trigger) => trigger.side === side && sameKind(trigger, kind));
  /** An object of which the recording has no event. */
  const isPresumed = (kind: Kind, name: ObjectName): boolean => {
    if (side === "host" && sameKind(kind, PERSISTENT_VOLUME)) return Boolean(link?.storage) && !isTold(kind);
    if (side !== "tenant" || past.read(clusterLane(link?.tenant ?? cluster), kind, name)) return false;
    if (sameKind(kind, NAMESPACE)) return true;
    const config = sameKind(kind, SECRET) ? "Secret" : sameKind(kind, CONFIG_MAP) && "ConfigMap";
    if (!config) return false;
    const named = { ...name, name: referenceName({ ...name, kind: config }) };
    const reference = link && past.read(linkLane(link, "tenant"), REFERENCE, named)?.event?.data;
    if (reference) return (reference as Reference).version !== undefined;
    return config === "Secret";
  };
  return {
    async get<T extends KubeObject>(kind: Kind<T>, { namespace, name }: ObjectName): Promise<T | undefined> {
      if (sameKind(kind, INGRESS_CERTIFICATES))
        throw new NotListed("an Ingress's certificates, which no recording holds");
      const found = await recorded.get(kind, { namespace, name });
      if (found) return sameKind(kind, SECRET) || isCopyForPods(found) ? filled(found) : found;
      const metadata = { namespace, name, uid: FAKE_TEXT, resourceVersion: "0" };
      return isPresumed(kind, metadata) ? filled({ ...kind, metadata } as KubeObject as T) : undefined;
    },
    async list<T extends KubeObject>(kind: Kind<T>, query: Query): Promise<T[]> {
      if (side !== own && side === "tenant" && sameKind(kind, SERVICE) && !isTold(kind)) {
        throw new NotListed("the tenant's Services, which no recording holds");
      }
      return recorded.list(kind, query);
    },
  } satisfies LiveReads;
}

export async function fakeTokens({ spec }: Pod): Promise<Record<string, IssuedToken>> {
  const bundles = [...trustBundleProjections(spec).keys()].map((key) => [key, { expirationSeconds: 3600 }] as const);
  const tokens = [...tokenProjections(spec), ...bundles].map(([key, { expirationSeconds = 3600 }]) => [
    key,
    { token: FAKE_TEXT, lifetimeSeconds: expirationSeconds },
  ]);
  return Object.fromEntries(tokens);
}

function filled<T extends KubeObject>(object: T): T {
  const value = sameKind(object, SECRET) ? btoa(FAKE_TEXT) : sameKind(object, CONFIG_MAP) && FAKE_TEXT;
  return value ? { data: { [FAKE_TEXT]: value }, ...object } : object;
}
