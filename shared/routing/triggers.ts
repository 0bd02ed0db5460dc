import { type AnyObject, isAmong, type KubeObject, NAMESPACE, NODE, POD, sameKind } from "../k8s/mod.ts";
import type { Link, LinkConfig } from "../policy/mod.ts";
import { ANNOTATION, type CloudEvent, clusterOf, type Side, trim } from "../protocol/mod.ts";
import type { SyncFunction, Trigger } from "../sdk/mod.ts";
import { type NamedFunction, runsFor, runsPerLink, sideOf } from "./named-function.ts";

/** A trigger, with what its function adds to its meaning. */
export interface RoutedTrigger extends Trigger {
  perLink: boolean;
  /** The side on which its function runs. */
  runsOn: Side;
  /** Its function's version, which also stands for the code of `where`. */
  version: string;
  syncName?: string;
}

/** The triggers on one side of a link, of all the functions that run for that link. */
export function triggersAt(link: LinkConfig, side: Side, functions: NamedFunction[]): RoutedTrigger[] {
  return functions
    .filter((fn) => runsFor(fn, link))
    .flatMap(({ definition, version, syncName }) => {
      const about = { perLink: runsPerLink(definition), runsOn: sideOf(definition), version, syncName };
      return definition.on.filter((trigger) => trigger.side === side).map((trigger) => ({ ...trigger, ...about }));
    });
}

/** Whether the trigger's objects go to the cluster's own lane, and to no link's. */
export function isLocal(trigger: Trigger, runsOn: Side): boolean {
  if (trigger.side !== runsOn) return false;
  return trigger.system === true || (trigger.local === true && !isAmong([POD, NODE, NAMESPACE], trigger));
}

export function usesSystemNamespace({ on }: SyncFunction): boolean {
  return on.some(({ system }) => system);
}

/** Whether the trigger's events have only names and labels. */
export function isMetadataOnly({ metadataOnly, confidential }: Trigger): boolean {
  return Boolean(metadataOnly || confidential);
}

/** The keys that an event from one side wakes: those of each trigger that it is for. */
export function keysOf(definition: SyncFunction, side: Side, event: CloudEvent, link: Link | undefined): string[] {
  const triggers = definition.on.filter((trigger) => trigger.side === side && sameKind(trigger, event.data));
  const keys = triggers.flatMap((trigger) => trigger.keys?.(event, link) ?? []);
  if (triggers.some((trigger) => !trigger.keys)) keys.push(...(definition.keys?.(event, link) ?? [event.subject]));
  return [...new Set(keys)];
}

/** A function that names no keys at all goes by each event's data. */
export function hasOwnKeys({ keys, on }: SyncFunction): boolean {
  return keys !== undefined || on.some((trigger) => trigger.keys);
}

export function sideOfEvent(event: CloudEvent, { tenant }: LinkConfig): Side {
  return clusterOf(event) === tenant ? "tenant" : "host";
}

/** Whether a trigger wants an object of its kind. It throws if the trigger's `where` does. */
export function passes({ where }: Trigger, object: KubeObject, link: LinkConfig): boolean {
  return where?.(object as AnyObject, link) ?? true;
}

/** As much of an object as the triggers that it has passed ask for, of `all` those for its kind. */
export function asAskedFor(object: KubeObject, passed: Trigger[], all: Trigger[]): KubeObject {
  if (!passed.every(isMetadataOnly)) return object;
  const trimmed = trim(object, true);
  if (all.every(isMetadataOnly)) return trimmed;
  // A function that expects whole objects must not take this for one with no fields.
  const annotations = { ...trimmed.metadata.annotations, [ANNOTATION.withheld]: "true" };
  return { ...trimmed, metadata: { ...trimmed.metadata, annotations } };
}
