import type { Kind, KubeObject } from "../../../shared/k8s/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import type { Workloads } from "./workloads.ts";

/** One link, with all that is needed to find its gaps. */
export interface Subject {
  /** With what the other site's config decides, as far as that is known. */
  link: LinkConfig;
  /** The tenant's other links. */
  siblings: LinkConfig[];
  /** Whether both sites let endpoints outside the host be carried. */
  isRouted: boolean;
  workloads: Workloads;
  /** The tenant's objects of a kind. Unset if they cannot be listed. */
  list<T extends KubeObject>(kind: Kind<T>): Promise<T[] | undefined>;
}
