import { type Kind, type KubeObject, type ObjectName, POD } from "../../shared/k8s/mod.ts";
import { isDeletion, linkLane, otherSide, subjectOf } from "../../shared/protocol/mod.ts";
import type { Environment } from "../../shared/runtime/mod.ts";
import type { Action } from "./schedule.ts";
import { LINK } from "./setting.ts";

/** Each gives a function an environment in which one guard has no effect. The product's code stays as it is. */
export const WITHOUT = {
  "UID precondition": (environment: Environment): Environment => ({
    ...environment,
    cluster: {
      ...environment.cluster,
      delete: (object, options) => environment.cluster.delete(object, { ...options, uid: undefined }),
    },
  }),

  "version precondition": (environment: Environment): Environment => ({
    ...environment,
    cluster: {
      ...environment.cluster,
      patch(object, patch: { metadata?: object }, options) {
        const metadata = { ...patch.metadata, resourceVersion: undefined };
        return environment.cluster.patch(object, { ...patch, metadata }, options);
      },
    },
  }),

  "confirming read": (environment: Environment): Environment => {
    const { peer, instance, state } = environment;
    const lane = linkLane(LINK, otherSide(instance.side));
    const get = async <T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<T | undefined> => {
      if (kind.kind !== POD.kind) return peer?.get(kind, name);
      const event = (await state(lane).read(subjectOf(lane, kind, name)))?.event;
      return event && !isDeletion(event) ? (event.data as KubeObject as T) : undefined;
    };
    return { ...environment, peer: peer && { ...peer, get } };
  },

  "read before a create": (environment: Environment): Environment => ({
    ...environment,
    state: (lane) => Object.assign(environment.state(lane), { remembersSince: async () => 0 }),
  }),

  /** It is the bus that checks this one, for bridges and functions alike. */
  "publish fence": (environment: Environment): Environment => environment,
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
