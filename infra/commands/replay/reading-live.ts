import type { State } from "../../../shared/bus/mod.ts";
import { isKind, type Kind, type KubeObject, NODE, type Node, type ObjectName, POD } from "../../../shared/k8s/mod.ts";
import { isMirrorOf, type LinkConfig } from "../../../shared/policy/mod.ts";
import { isVirtual, type Lane, type Side } from "../../../shared/protocol/mod.ts";
import { type Instance, lanesToRead } from "../../../shared/routing/mod.ts";
import type { Context, Found, ListOptions, Reader, ReadOptions, SyncFunction } from "../../../shared/sdk/mod.ts";

/** The instance's function, which reads from the clusters whatever kind no running bridge keeps in state for it. */
export function readingLive(instance: Instance, state: (lane: Lane) => State): SyncFunction {
  const { definition } = instance.fn;
  const redirected = (reader: Reader, side: Side): Reader => {
    const staysAsItIs = async (kind: Kind, options?: ReadOptions): Promise<boolean> => {
      if (isVirtual(kind) || options?.from === "live") return true;
      return (await Promise.all(lanesToRead(instance, side, kind).map((lane) => state(lane).isListed(kind)))).every(
        Boolean,
      );
    };
    const link = side === "tenant" ? instance.link : undefined;
    const getNode = async (name: string) => (await reader.get(NODE, { name }, { from: "live" })).object;
    return {
      async get<T extends KubeObject>(kind: Kind<T>, name: ObjectName, options?: ReadOptions): Promise<Found<T>> {
        if (await staysAsItIs(kind, options)) return reader.get(kind, name, options);
        const found = await reader.get(kind, name, { from: "live" });
        return found.object && !(await isInLane(found.object, link, getNode)) ? { state: "deleted" } : found;
      },
      async list<T extends KubeObject>(kind: Kind<T>, options?: ListOptions<T>): Promise<T[]> {
        if (await staysAsItIs(kind, options)) return reader.list(kind, options);
        const objects: T[] = [];
        for (const object of await reader.list(kind, { ...options, limit: undefined, from: "live" })) {
          if (objects.length !== options?.limit && (await isInLane(object, link, getNode))) objects.push(object);
        }
        return objects;
      },
      remembersSince: (kind) => reader.remembersSince(kind),
    };
  };
  const redirect = (context: Context): Context => ({
    ...context,
    get now(): Date {
      return context.now;
    },
    tenant: { ...redirected(context.tenant, "tenant"), tokens: (pod) => context.tenant.tokens(pod) },
    host: redirected(context.host, "host"),
  });
  return { ...definition, handle: (event, context) => definition.handle(event, redirect(context)) };
}

/** A link's lane has only the tenant pods on its mirrors. Taken for its own, another's would seem to have lost its host pod. */
export async function isInLane(
  object: KubeObject,
  link: LinkConfig | undefined,
  getNode: (name: string) => Promise<Node | undefined>,
): Promise<boolean> {
  if (!link || !isKind(POD, object)) return true;
  const node = object.spec.nodeName ? await getNode(object.spec.nodeName) : undefined;
  return node !== undefined && isMirrorOf(link, node);
}
