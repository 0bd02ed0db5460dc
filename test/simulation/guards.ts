// The guards that the simulation can take out, to show that it notices. The product's code stays as it is.
import {
  isKind,
  type Kind,
  type KubeObject,
  type ObjectName,
  PERSISTENT_VOLUME,
  POD,
  sameKind,
  VOLUME_CLAIM,
} from "../../shared/k8s/mod.ts";
import { ANNOTATION, isDeletion, linkLane, otherSide, subjectOf } from "../../shared/protocol/mod.ts";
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
  | "relay for each link"
  | "read before a host claim's deletion"
  | "version precondition on a host claim"
  | "mark of a used host claim"
  | "check for a terminating stand-in"
  | "mark of the first stand-in"
  | "read of a pod's claim";

interface Removal extends Provocation {
  /** Gives a function an environment in which the guard has no effect. `peers` gives those of all the links. */
  weaken?(environment: Environment, peers: () => Peer[]): Environment;
  /** Changes what the watches show of an object. */
  disguise?(object: KubeObject): KubeObject;
  /** A seed whose schedule is known to fail without the guard, and the invariant that it breaks. */
  seed: number;
  breaks: Invariant;
}

const PODS: Features = { links: 1, pods: true, widgets: false };
const WIDGETS: Features = { links: 1, pods: false, widgets: true };
const CLAIMS: Features = { links: 1, pods: false, widgets: false, claims: true };

export const GUARDS: Record<Guard, Removal> = {
  "UID precondition": {
    weaken: withoutUidPrecondition,
    features: PODS,
    actions: ["replace pod"],
    seed: 944,
    breaks: "no live pod is deleted",
  },
  "version precondition": {
    weaken: withoutVersionPrecondition,
    features: PODS,
    actions: ["restart container"],
    seed: 541,
    breaks: "no status goes backwards",
  },
  "confirming read": {
    weaken: (environment) => withoutLiveReadsOf(POD, environment),
    features: PODS,
    actions: ["stall watches", "replace pod", "delete pod"],
    seed: 2837,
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
    seed: 10,
    breaks: "no status goes backwards",
  },
  "read before a copy's deletion": {
    weaken: withEveryDeletionConfirmed,
    features: WIDGETS,
    actions: ["report status", "erase state"],
    seed: 8,
    breaks: "no copy of a live source is deleted",
  },
  "version precondition on a copy": {
    weaken: (environment) =>
      environment.instance.side === "host" ? withoutVersionPrecondition(environment) : environment,
    features: WIDGETS,
    actions: ["change widget"],
    seed: 662,
    breaks: "no spec goes backwards",
  },
  "record of generations": {
    weaken: withNewestGenerationObserved,
    features: WIDGETS,
    actions: ["change widget"],
    seed: 2,
    breaks: "no generation is observed early",
  },
  "relay for each link": {
    weaken: (environment, peers) => ({ ...environment, peer: environment.peer && peers()[0] }),
    features: { ...PODS, links: 2 },
    actions: ["create pod"],
    seed: 1,
    breaks: "no tenant gets another's",
  },
  "read before a host claim's deletion": {
    weaken: (environment) => withoutLiveReadsOf(PERSISTENT_VOLUME, environment),
    features: CLAIMS,
    actions: ["delete pod and claim", "retain stand-in", "use claim"],
    seed: 46,
    breaks: "no used volume is deleted",
  },
  "version precondition on a host claim": {
    weaken: withoutVersionPreconditionOnDeletion,
    features: CLAIMS,
    actions: ["use claim", "stall the claims' watch", "stall the claims' watch", "delete stand-in, pod and claim"],
    turbulence: 0.01,
    seed: 45,
    breaks: "no used volume is deleted",
  },
  "mark of a used host claim": {
    weaken: withoutUsedMark,
    features: CLAIMS,
    actions: ["delete stand-in, pod and claim", "use claim"],
    seed: 5,
    breaks: "no used volume is deleted",
  },
  "check for a terminating stand-in": {
    weaken: withNoStandInTerminating,
    disguise: asNotTerminating,
    features: CLAIMS,
    actions: ["delete stand-in, pod and claim", "use claim"],
    seed: 11,
    breaks: "no used volume is deleted",
  },
  "mark of the first stand-in": {
    weaken: withoutStandInMark,
    features: CLAIMS,
    actions: [
      "freeze before a write",
      "replace claim",
      "use claim",
      "use claim",
      "use claim",
      "delete stand-in, pod and claim",
    ],
    turbulence: 0.01,
    seed: 113,
    breaks: "no used volume is deleted",
  },
  "read of a pod's claim": {
    weaken: (environment) => withoutLiveReadsOf(VOLUME_CLAIM, environment),
    features: CLAIMS,
    actions: ["stall the claims' watch", "stall the volumes' watch", "replace claim on a preset node"],
    turbulence: 0.01,
    seed: 7,
    breaks: "no pod gets another volume",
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

function withoutVersionPreconditionOnDeletion(environment: Environment): Environment {
  const { cluster, instance } = environment;
  if (instance.side !== "host") return environment;
  return {
    ...environment,
    cluster: {
      ...cluster,
      delete: (object, options) => cluster.delete(object, { ...options, resourceVersion: undefined }),
    },
  };
}

/** The write that would mark a host claim seems to succeed, and is never sent. */
function withoutUsedMark(environment: Environment): Environment {
  const { cluster } = environment;
  return {
    ...environment,
    cluster: {
      ...cluster,
      async patch(object, patch: Partial<KubeObject>, options) {
        return patch.metadata?.annotations?.[ANNOTATION.used] ? object : cluster.patch(object, patch, options);
      },
    },
  };
}

/** A host claim is marked as used, but not with the stand-in that its pod has. */
function withoutStandInMark(environment: Environment): Environment {
  const { cluster } = environment;
  return {
    ...environment,
    cluster: {
      ...cluster,
      patch(object, patch: Partial<KubeObject>, options) {
        if (!patch.metadata?.annotations?.[ANNOTATION.standIn]) return cluster.patch(object, patch, options);
        const annotations = { ...patch.metadata.annotations, [ANNOTATION.standIn]: null };
        return cluster.patch(object, { metadata: { ...patch.metadata, annotations } }, options);
      },
    },
  };
}

function asNotTerminating<T extends KubeObject | undefined>(object: T): T {
  if (!object || !isKind(PERSISTENT_VOLUME, object)) return object;
  return { ...object, metadata: { ...object.metadata, deletionTimestamp: undefined } };
}

/** No live read on the other side shows that a stand-in is being deleted. */
function withNoStandInTerminating(environment: Environment): Environment {
  const { peer } = environment;
  if (!peer) return environment;
  const get: Peer["get"] = async (kind, name) => asNotTerminating(await peer.get(kind, name));
  return { ...environment, peer: { ...peer, get } };
}

/** A live read of this kind on the other side gets what the bus says. */
function withoutLiveReadsOf(unread: Kind, environment: Environment): Environment {
  const { peer, link, instance, state } = environment;
  if (!peer || !link) return environment;
  const lane = linkLane(link, otherSide(instance.side));
  const get = async <T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<T | undefined> => {
    if (!sameKind(kind, unread)) return peer.get(kind, name);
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
