import type { Kind, KubeObject, ObjectName } from "../k8s/mod.ts";

export interface Query {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

/** Reads that an API server answers, directly or over the relay, where other reads go to state. */
export interface LiveReads {
  get<T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<T | undefined>;
  list<T extends KubeObject>(kind: Kind<T>, query: Query): Promise<T[]>;
}
