import type { KubeClient } from "../../../shared/kube/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import type { NamedFunction } from "../../../shared/routing/mod.ts";
import type { ClusterLists, Heartbeats, Scope } from "../inspect/mod.ts";
import type { NotCarried, Uncounted } from "../not-carried/mod.ts";

/** What is not `ok` comes with its fix. Only `failed` fails the command. */
export type Finding =
  | { is: "ok"; what: string }
  | { is: "warning" | "failed"; what: string; fix: string; notCarried?: NotCarried; uncounted?: Uncounted };

export interface Setup {
  scope: Scope;
  functions: NamedFunction[];
  /** What the link's running sites say. Empty without NATS. */
  heartbeatsOf(link: LinkConfig): Promise<Heartbeats>;
  lists: ClusterLists;
}

/**
 * The checks of one cluster, link or bus run in order. A check that throws has failed, and one that does not apply
 * returns no findings.
 */
export type Check<Subject> = (subject: Subject, setup: Setup) => Promise<Finding[]> | Finding[];

/** Runs only once the cluster has answered. */
export type ClusterCheck = Check<KubeClient>;

export function ok(what: string): Finding {
  return { is: "ok", what };
}

export function warning(what: string, fix: string): Finding {
  return { is: "warning", what, fix };
}

export function failed(what: string, fix: string): Finding {
  return { is: "failed", what, fix };
}

/** Whether a version such as `v1.31.2-eks` is `oldest` or later. */
export function isAtLeast(version: string, oldest: string): boolean {
  return (/\d+(\.\d+)+/.exec(version)?.[0] ?? "0").localeCompare(oldest, "en", { numeric: true }) >= 0;
}
