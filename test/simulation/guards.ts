import { type Kind, type KubeObject, type ObjectName, POD } from "../../shared/k8s/mod.ts";
import { isDeletion, linkLane, otherSide, slotOf } from "../../shared/protocol/mod.ts";
import type { World } from "../../shared/runtime/mod.ts";
import type { Action } from "./schedule.ts";
import { LINK } from "./setting.ts";

/** Each gives a function a world in which one guard has no effect. The product's code stays as it is. */
export const WITHOUT = {
  "UID precondition": (world: World): World => ({
    ...world,
    cluster: {
      ...world.cluster,
      delete: (object, options) => world.cluster.delete(object, { ...options, uid: undefined }),
    },
  }),

  "version precondition": (world: World): World => ({
    ...world,
    cluster: {
      ...world.cluster,
      patch(object, patch: { metadata?: object }, options) {
        const metadata = { ...patch.metadata, resourceVersion: undefined };
        return world.cluster.patch(object, { ...patch, metadata }, options);
      },
    },
  }),

  "confirming read": (world: World): World => {
    const { peer, post, state } = world;
    const lane = linkLane(LINK, otherSide(post.side));
    const get = async <T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<T | undefined> => {
      if (kind.kind !== POD.kind) return peer?.get(kind, name);
      const event = (await state(lane).read(slotOf(lane, kind, name)))?.event;
      return event && !isDeletion(event) ? (event.data as KubeObject as T) : undefined;
    };
    return { ...world, peer: peer && { ...peer, get } };
  },

  "read before a create": (world: World): World => ({
    ...world,
    state: (lane) => Object.assign(world.state(lane), { remembersSince: async () => 0 }),
  }),

  /** It is the bus that checks this one, for bridges and functions alike. */
  "publish fence": (world: World): World => world,
};

export type Guard = keyof typeof WITHOUT;

/** What calls on each guard, so that its absence shows within few schedules. */
export const PROVOKED_BY: Record<Guard, Action["does"][]> = {
  "UID precondition": ["replace pod"],
  "version precondition": ["restart container"],
  "confirming read": ["stall watches", "replace pod", "delete pod"],
  "read before a create": ["stall watches", "force-delete host pod", "erase state"],
  "publish fence": ["relabel node"],
};
