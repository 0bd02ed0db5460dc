import type { State } from "../../../shared/bus/mod.ts";
import type { AnyObject, KubeObject } from "../../../shared/k8s/mod.ts";
import { isDeletion } from "../../../shared/protocol/mod.ts";
import type { Cluster } from "../../../shared/runtime/mod.ts";

/** One thing that a function did, under the names that the cluster has. */
export interface Write {
  verb: "create" | "apply" | "patch" | "delete" | "emit" | "retract" | "post";
  object: KubeObject;
  before?: KubeObject;
  patch?: object;
  subresource?: string;
}

export type WriteListener = (write: Write) => Promise<void>;

/** The cluster, reporting each write that it accepts. */
export function reportingWrites(cluster: Cluster, report: WriteListener): Cluster {
  return {
    resource: (kind) => cluster.resource(kind),
    get: (kind, name) => cluster.get(kind, name),
    list: (kind, query) => cluster.list(kind, query),
    async create(object, options) {
      await cluster.create(object, options);
      await report({ verb: "create", object });
    },
    dryRun: cluster.dryRun?.bind(cluster),
    async apply(object) {
      // It is only for the diff, and the credentials need not allow it.
      const before = await cluster.get(object, object.metadata).catch(() => undefined);
      const after = (await cluster.apply(object)) as KubeObject;
      // These are the runtime's preconditions, and differ from run to run.
      const metadata = { ...object.metadata, uid: undefined, resourceVersion: undefined };
      await report({ verb: "apply", object: after, before, patch: { ...object, metadata } });
    },
    async patch(before, patch, options) {
      const object = await cluster.patch(before, patch, options);
      await report({ verb: "patch", object, before, patch, subresource: options.subresource });
      return object;
    },
    async delete(object, options) {
      await cluster.delete(object, options);
      await report({ verb: "delete", object });
    },
  };
}

/** The state, reporting each emit that it accepts. */
export function reportingEmits(state: State, report: WriteListener): State {
  return {
    lane: state.lane,
    read: (subject) => state.read(subject),
    scan: (pattern) => state.scan(pattern),
    isListed: (kind) => state.isListed(kind),
    async put(subject, event, fence) {
      const last = (await state.read(subject))?.event;
      const before: AnyObject | undefined = last && !isDeletion(last) ? last.data : undefined;
      const isStored = await state.put(subject, event, fence);
      if (isStored && !event.shared)
        await report({ verb: isDeletion(event) ? "retract" : "emit", object: event.data, before });
      return isStored;
    },
  };
}
