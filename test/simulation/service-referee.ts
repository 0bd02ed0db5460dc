import { isFinished, isKind, POD, SERVICE, type Service } from "../../shared/k8s/mod.ts";
import type { LinkReferee, Observed, Referee } from "./referee.ts";
import { nameOf } from "./summary.ts";
import type { Tenant } from "./tenant.ts";

/** Judges one link's Services. */
export class ServiceReferee implements LinkReferee {
  readonly #referee: Referee;
  readonly #tenant: Tenant;
  readonly #copiesAll: boolean;
  /** The UIDs of the copies that have been without an original at some time. No other may lose its cluster IP. */
  readonly #orphaned = new Set<string | undefined>();

  constructor(referee: Referee, tenant: Tenant, copiesAll: boolean) {
    this.#referee = referee;
    this.#tenant = tenant;
    this.#copiesAll = copiesAll;
  }

  observe({ side, change, object, before, write }: Observed): void {
    if (!isKind(SERVICE, object)) return;
    const { name, uid } = object.metadata;
    if (!this.#tenant.own(SERVICE, name)) this.#orphaned.add(this.#tenant.onHost(SERVICE, name)?.metadata.uid);
    if (side === "tenant" || !write) return;
    if (change === "deleted" && !this.#orphaned.has(uid)) {
      this.#referee.blow("no copy of a live source is deleted", `the copy of ${nameOf(object)} is deleted`);
    }
    if (before && portOf(object) < portOf(before as Service)) {
      this.#referee.blow("no spec goes backwards", `${nameOf(object)} goes back to the port ${portOf(object)}`);
    }
  }

  inspect(): void {
    const tenant = this.#tenant;
    for (const copy of tenant.allOnHost(SERVICE)) {
      if (!tenant.own(SERVICE, copy.metadata.name)) this.#referee.blow("no orphan remains", nameOf(copy));
    }
    const needsAll = this.#copiesAll || tenant.cluster.all(POD).some((pod) => !isFinished(pod));
    for (const source of tenant.cluster.all(SERVICE)) {
      const copy = tenant.onHost(SERVICE, source.metadata.name);
      if (copy || needsAll) this.#referee.compare(nameOf(source), `${portOf(source)}`, copy && `${portOf(copy)}`);
    }
  }
}

function portOf({ spec }: Service): number {
  return spec.ports?.[0]?.port ?? 0;
}
