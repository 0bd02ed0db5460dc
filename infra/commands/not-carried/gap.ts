import type { ObjectName } from "../../../shared/k8s/mod.ts";

/** Why a link leaves an object behind. */
export interface Cause {
  /** The key of the link that decides it. */
  key: string;
  why: string;
  fix: string;
}

/** One object that forwarded pods depend on, and that their link does not carry. */
export interface Gap extends Cause {
  kind: string;
  object: ObjectName;
}

/** The objects of one kind that a link leaves behind for one cause. */
export interface NotCarried extends Cause {
  link: string;
  kind: string;
  count: number;
  /** As `namespace/name`. */
  objects: string[];
}

/** Kinds that could not be listed, so that their absence from the report does not mean that all are carried. */
export interface Uncounted {
  link: string;
  kinds: string[];
  /** The keys of a link that carry those kinds. */
  keys: string[];
  error: string;
  fix: string;
}
