import type { Kind, KubeObject, Link, ObjectName, Outcome, Side } from "../sdk/mod.ts";

export interface HarnessOptions {
  /** What each side holds at first. These wake nothing. A namespace is made where one is needed, and so is a mirror for a tenant pod whose `nodeName` names no node. */
  tenant?: KubeObject[];
  host?: KubeObject[];
  /** In place of parts of the link, which by default joins `dev` to `east` with no policy. */
  link?: Partial<Omit<Link, "name">>;
  now?: () => Date;
}

/** One function, in its real context, over a tenant and a host that live in memory. All is in the tenant's names. */
export interface Harness {
  link: Link;
  tenant: Contents;
  host: Contents;
  /** Stores the object on a side, and calls the function as `podferry up` would. It rejects if the function throws. */
  change<T extends KubeObject>(side: Side, object: T): Promise<Effects>;
  /** The same for the object's deletion. */
  delete<T extends KubeObject>(side: Side, object: T): Promise<Effects>;
}

/** What a side holds now. */
export interface Contents {
  get<T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<T | undefined>;
  list<T extends KubeObject>(kind: Kind<T>, query?: { namespace?: string; labelSelector?: string }): Promise<T[]>;
}

/** What one event made the function do. Its own writes do not wake it again. */
export interface Effects {
  /** One for each key that the event woke. */
  calls: { key: string; outcome: Outcome }[];
  writes: { verb: "apply" | "create" | "patch" | "delete"; object: KubeObject; patch?: object }[];
  emitted: KubeObject[];
  retracted: (Kind & ObjectName)[];
  logs: { level: "debug" | "info" | "warn" | "error"; message: string; [field: string]: unknown }[];
}
