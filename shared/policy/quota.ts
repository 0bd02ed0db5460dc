// A tenant's quota is split into shares: one ResourceQuota in each of its host namespaces. The host's admission is the judge.
import {
  formatQuantity,
  type Kind,
  type KubeObject,
  keyOf,
  type ObjectName,
  parseQuantity,
  type ResourceQuota,
  type Resources,
} from "../k8s/mod.ts";
import { digest, kindToken, LABEL, memoized } from "../protocol/mod.ts";
import type { LinkConfig, Quota } from "./link.ts";

export const SHARE_NAME = "podferry-share";
export const SHARE_COMPONENT = "quota";

export function hasQuota({ quota }: LinkConfig): boolean {
  return quota !== undefined;
}

const digestOf = memoized((text) => digest(text, 12));

/** Tells one quota from another, whatever the order of its keys. */
export function quotaDigest(quota: Quota): string {
  return digestOf(Object.entries(quota).sort().join());
}

export function isShare({ metadata }: KubeObject): boolean {
  return metadata.name === SHARE_NAME && metadata.labels?.[LABEL.component] === SHARE_COMPONENT;
}

/** Whether the host's admission goes by the spec as it is now. Until the controller has seen a new one, it admits all. */
export function isEnforced({ spec, status }: ResourceQuota): boolean {
  return sameAmounts(spec?.hard ?? {}, status?.hard ?? {});
}

export function sameAmounts(one: Resources, other: Resources): boolean {
  const isSame = ([name, quantity]: [string, string]): boolean => {
    const others = other[name];
    return others !== undefined && (others === quantity || parseQuantity(others) === parseQuantity(quantity));
  };
  return Object.keys(one).length === Object.keys(other).length && Object.entries(one).every(isSame);
}

/** The sum of what the shares use. It lacks a resource that none of them counts. */
export function totalUse(quota: Quota, uses: Resources[]): Resources {
  const totals = Object.entries(quota).flatMap(([name, like]) => {
    const counted = uses.flatMap((used) => used[name] ?? []);
    const total = counted.reduce((sum, each) => sum + parseQuantity(each), 0n);
    return counted.length > 0 || uses.length === 0 ? [[name, formatQuantity(total, like)]] : [];
  });
  return Object.fromEntries(totals);
}

/**
 * A list of state reads one object at a time. So needs are filed under these sixteen names in place of namespaces,
 * which can be listed in parallel.
 */
export const NEED_SHARDS = [..."0123456789abcdef"];

/** The name of the need for a write of this object. */
export function needName(kind: Kind, name: ObjectName): ObjectName {
  const hash = digest(`${kindToken(kind)} ${keyOf(name)}`, 20);
  return { namespace: hash.charAt(0), name: hash };
}
