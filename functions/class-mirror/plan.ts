// What one link changes in its tenant's classes. Links cannot see each other, so they agree through the classes alone.
import type { LinkConfig } from "podferry";
import { STORAGE_CLASS, type StorageClass, WAITS_FOR_CONSUMER } from "podferry/k8s";
import {
  ANNOTATION,
  classAlias,
  hostsOf,
  isLentBy,
  type LentClass,
  lentNameOf,
  PROVISIONER,
  termsWithout,
} from "podferry/policy";
import { type Tenant, withHost } from "./shared-class.ts";

export type Step =
  | { do: "create"; wanted: StorageClass }
  | { do: "update"; current: StorageClass; wanted: StorageClass }
  | { do: "delete"; current: StorageClass }
  | { do: "refuse"; names: string[] };

/** A class is offered under its new name before it leaves its old one. */
export function planClasses(lent: LentClass[], tenant: Tenant): Step[] {
  const named = lent.map((each) => ({ lentClass: each, name: nameFor(each, lent, tenant) }));
  const offers = named.flatMap(({ lentClass, name }): Step[] => {
    if (name) return offer(lentClass, name, tenant);
    return [{ do: "refuse", names: [lentClass.name, classAlias(tenant.link.host, lentClass.name)] }];
  });
  const withdrawals = tenant.classes
    .filter((each) => isLentBy(each, tenant.link.host))
    .filter(({ metadata }) => !named.some(({ name }) => name === metadata.name))
    .map((current) => withdraw(current, tenant.link));
  return [...offers, ...withdrawals];
}

function nameFor(lentClass: LentClass, lent: LentClass[], tenant: Tenant): string | undefined {
  const { name } = lentClass;
  if (!givesWay(lentClass, tenant) && canHave(name, lentClass, tenant)) return name;
  const alias = classAlias(tenant.link.host, name);
  return canHave(alias, lentClass, tenant) && !lent.some((each) => each.name === alias) ? alias : undefined;
}

/**
 * Whether an earlier link lends a class of this name with another reclaim policy. That link gets the name. While a
 * later link still holds it, the earlier one's class under its alias is what makes the later one give way.
 */
function givesWay({ name, reclaimPolicy }: LentClass, { classes, earlierHosts }: Tenant): boolean {
  const namesakes = classes.filter((each) => lentNameOf(each) === name);
  const [first] = earlierHosts.flatMap((host) => namesakes.filter((each) => hostsOf(each).includes(host)));
  return first !== undefined && first.reclaimPolicy !== reclaimPolicy;
}

function canHave(name: string, lentClass: LentClass, { classes, link }: Tenant): boolean {
  const current = classes.find(({ metadata }) => metadata.name === name);
  if (!current) return true;
  if (lentNameOf(current) !== lentClass.name) return false;
  return current.reclaimPolicy === lentClass.reclaimPolicy || termsWithout(current, link.host).length === 0;
}

/** A reclaim policy cannot be changed, so a class that needs another is made anew. */
function offer(lentClass: LentClass, name: string, tenant: Tenant): Step[] {
  const current = tenant.classes.find(({ metadata }) => metadata.name === name);
  if (current?.reclaimPolicy === lentClass.reclaimPolicy) {
    return [{ do: "update", current, wanted: withHost(current, lentClass, tenant) }];
  }
  const create: Step = { do: "create", wanted: withHost(newClass(name, lentClass), lentClass, tenant) };
  return current ? [{ do: "delete", current }, create] : [create];
}

/** Only a claim that waits for a consumer gets a node, and so names a host. */
function newClass(name: string, lentClass: LentClass): StorageClass {
  return {
    ...STORAGE_CLASS,
    metadata: { name, annotations: { [ANNOTATION.sourceName]: lentClass.name } },
    provisioner: PROVISIONER,
    reclaimPolicy: lentClass.reclaimPolicy,
    volumeBindingMode: WAITS_FOR_CONSUMER,
  };
}

function withdraw(current: StorageClass, { host }: LinkConfig): Step {
  const allowedTopologies = termsWithout(current, host);
  if (allowedTopologies.length === 0) return { do: "delete", current };
  return { do: "update", current, wanted: { ...current, allowedTopologies } };
}
