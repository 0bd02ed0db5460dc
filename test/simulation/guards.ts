// The guards that the simulation can take out, to show that it notices. The product's code stays as it is.
import { type Kind, type KubeObject, type ObjectName, POD, sameKind } from "../../shared/k8s/mod.ts";
import { isDeletion, linkLane, otherSide, subjectOf } from "../../shared/protocol/mod.ts";
import type { Environment, Peer } from "../../shared/runtime/mod.ts";
import type { Invariant } from "./referee.ts";
import type { Provocation } from "./schedule.ts";
import type { Features } from "./setting.ts";
import { WIDGET } from "./widget.ts";

export type Guard =
  | "UID precondition"
  | "version precondition"
  | "confirming read"
  | "read before a create"
  | "publish fence"
  | "read before a copy's deletion"
  | "version precondition on a copy"
  | "record of generations"
  | "relay for each link";

interface Removal extends Provocation {
  /** Gives a function an environment in which the guard has no effect. `peers` gives those of all the links. */
  weaken?(environment: Environment, peers: () => Peer[]): Environment;
  /** A seed whose schedule is known to fail without the guard, and the invariant that it breaks. */
  seed: number;
  breaks: Invariant;
}

const PODS: Features = { links: 1, pods: true, widgets: false };
const WIDGETS: Features = { links: 1, pods: false, widgets: true };

export const GUARDS: Record<Guard, Removal> = {
  "UID precondition": {
    weaken: withoutUidPrecondition,
    features: PODS,
    actions: ["replace pod"],
    seed: 233,
    breaks: "no live pod is deleted",
  },
  "version precondition": {
    weaken: withoutVersionPrecondition,
    features: PODS,
    actions: ["restart container"],
    seed: 423,
    breaks: "no status goes backwards",
  },
  "confirming read": {
    weaken: withoutLiveReadsOfPods,
    features: PODS,
    actions: ["stall watches", "replace pod", "delete pod"],
    seed: 378,
    breaks: "no live pod is deleted",
  },
  "read before a create": {
    weaken: withEndlessMemory,
    features: PODS,
    actions: ["stall watches", "force-delete host pod", "erase state"],
    seed: 50,
    breaks: "no pod runs twice",
  },
  // It is the bus that checks this one, for bridges and functions alike.
  "publish fence": {
    features: PODS,
    actions: ["relabel node"],
    seed: 163,
    breaks: "the clusters agree",
  },
  "read before a copy's deletion": {
    weaken: withEveryDeletionConfirmed,
    features: WIDGETS,
    actions: ["report status", "erase state"],
    seed: 280,
    breaks: "no copy of a live source is deleted",
  },
  "version precondition on a copy": {
    weaken: (environment) =>
      environment.instance.side === "host" ? withoutVersionPrecondition(environment) : environment,
    features: WIDGETS,
    actions: ["change widget"],
    seed: 56,
    breaks: "no spec goes backwards",
  },
  "record of generations": {
    weaken: withNewestGenerationObserved,
    features: WIDGETS,
    actions: ["change widget"],
    seed: 8,
    breaks: "no generation is observed early",
  },
  "relay for each link": {
    weaken: (environment, peers) => ({ ...environment, peer: environment.peer && peers()[0] }),
    features: { ...PODS, links: 2 },
    actions: ["create pod"],
    seed: 1,
    breaks: "no tenant gets another's",
  },
};

function withoutUidPrecondition(environment: Environment): Environment {
  const { cluster } = environment;
  return {
    ...environment,
    cluster: { ...cluster, delete: (object, options) => cluster.delete(object, { ...options, uid: undefined }) },
  };
}

function withoutVersionPrecondition(environment: Environment): Environment {
  const { cluster } = environment;
  return {
    ...environment,
    cluster: {
      ...cluster,
      patch(object, patch: { metadata?: object }, options) {
        const metadata = { ...patch.metadata, resourceVersion: undefined };
        return cluster.patch(object, { ...patch, metadata }, options);
      },
    },
  };
}

/** A live read of a pod on the other side gets what the bus says. */
function withoutLiveReadsOfPods(environment: Environment): Environment {
  const { peer, link, instance, state } = environment;
  if (!peer || !link) return environment;
  const lane = linkLane(link, otherSide(instance.side));
  const get = async <T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<T | undefined> => {
    if (!sameKind(kind, POD)) return peer.get(kind, name);
    const event = (await state(lane).read(subjectOf(lane, kind, name)))?.event;
    return event && !isDeletion(event) ? (event.data as KubeObject as T) : undefined;
  };
  return { ...environment, peer: { ...peer, get } };
}

/** A source is read live only before its copy's deletion. That read finds none, so the word of the bus stands. */
function withEveryDeletionConfirmed(environment: Environment): Environment {
  const { peer } = environment;
  if (!peer) return environment;
  const get: Peer["get"] = async (kind, name) => (sameKind(kind, WIDGET) ? undefined : peer.get(kind, name));
  return { ...environment, peer: { ...peer, get } };
}

/** Each status that comes back claims to be about the generation that its source has now. */
function withNewestGenerationObserved(environment: Environment): Environment {
  const { cluster } = environment;
  return {
    ...environment,
    cluster: {
      ...cluster,
      patch(object, patch: { status?: object }, options) {
        const status = patch.status && { ...patch.status, observedGeneration: object.metadata.generation };
        return cluster.patch(object, { ...patch, status }, options);
      },
    },
  };
}

/** The bus claims to remember every deletion that there has ever been. */
function withEndlessMemory(environment: Environment): Environment {
  return { ...environment, state: (lane) => Object.assign(environment.state(lane), { remembersSince: async () => 0 }) };
}
