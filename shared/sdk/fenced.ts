import type { Kind, KubeObject, ObjectName } from "../k8s/mod.ts";
import type { Context, Reader } from "./contract.ts";

/** An object that a function emits, as it was when the call began. */
export interface Fenced<T> {
  current: T | undefined;
  emit(object: T): Promise<void>;
  retract(): Promise<void>;
}

/**
 * Call this before you read the object's sources. If another replica changes the object meanwhile, `emit` and
 * `retract` start the call over, so that what was made from older sources never replaces what was made from newer.
 *
 * @example
 * const summary = await fenced(SUMMARY, { name }, context.host, context);
 * const { object: node } = await context.host.get(NODE, { name });
 * await (node ? summary.emit(summaryOf(node)) : summary.retract());
 */
export async function fenced<T extends KubeObject>(
  kind: Kind<T>,
  name: ObjectName,
  ownSide: Reader,
  { emit, retract }: Context,
): Promise<Fenced<T>> {
  const { object: current } = await ownSide.get(kind, name, { from: "state" });
  return { current, emit, retract: () => retract(kind, name) };
}
