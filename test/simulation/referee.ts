import { isAmong, isTerminating, type KubeObject, NAMESPACE, NODE } from "../../shared/k8s/mod.ts";
import type { Change, Side } from "../../shared/protocol/mod.ts";
import type { MemoryCluster } from "../../shared/testing/memory/mod.ts";
import { ClaimReferee } from "./claim-referee.ts";
import { PodReferee } from "./pod-referee.ts";
import { ServiceReferee } from "./service-referee.ts";
import { type Features, hasPods } from "./setting.ts";
import { nameOf } from "./summary.ts";
import type { Tenant } from "./tenant.ts";
import type { Timeline } from "./timeline.ts";
import { WidgetReferee } from "./widget-referee.ts";

export type Invariant =
  | "no pod runs twice"
  | "no live pod is deleted"
  | "no copy of a live source is deleted"
  | "no used volume is deleted"
  | "no pod gets another volume"
  | "no spec goes backwards"
  | "no status goes backwards"
  | "no generation is observed early"
  | "no tenant gets another's"
  | "no orphan remains"
  | "the clusters agree"
  | "writes stop";

export interface Violation {
  invariant: Invariant;
  detail: string;
}

/** A write of podferry's. */
export interface Write {
  sentAt: number;
  /** The tenant of the link that its function runs for, if it runs for one. */
  tenant?: string;
  /** For a deletion: what its function has read live on the other side under the same name, since its last try. */
  afterReading?: KubeObject;
}

/** A change in a tenant, or in its part of the host. */
export interface Observed {
  side: Side;
  change: Change;
  object: KubeObject;
  before?: KubeObject;
  /** Set if podferry makes the change. */
  write?: Write;
}

/** Holds one link to the invariants of one feature. */
export interface LinkReferee {
  observe(observed: Observed): void;
  /** For when all is quiet. */
  inspect(): void;
}

/** Sees every change of every cluster as it is made, and holds podferry's to the invariants. */
export class Referee {
  violation?: Violation;
  /** Set while a write of podferry's is being made. */
  write?: Write;
  /** A fence cannot protect an empty subject, so an older view of a node may then show for a moment. */
  busWasErased = false;
  readonly #tenants: Tenant[];
  readonly #linkReferees = new Map<Tenant, LinkReferee[]>();

  constructor(timeline: Timeline, features: Features, tenants: Tenant[], host: MemoryCluster) {
    this.#tenants = tenants;
    for (const tenant of tenants) {
      const referees: LinkReferee[] = [];
      if (hasPods(features)) referees.push(new PodReferee(this, timeline, tenant));
      if (features.widgets) referees.push(new WidgetReferee(this, tenant));
      if (features.services) referees.push(new ServiceReferee(this, tenant, features.services === "all"));
      if (features.claims) referees.push(new ClaimReferee(this, tenant));
      this.#linkReferees.set(tenant, referees);
      tenant.cluster.onChange((change, object, before) => {
        this.#observe(tenant, { side: "tenant", change, object, before, write: this.write });
      });
    }
    host.onChange((change, object, before) => {
      const { name, namespace = name } = object.metadata;
      const tenant = tenants.find(({ hostNamespace }) => hostNamespace === namespace);
      if (tenant) this.#observe(tenant, { side: "host", change, object, before, write: this.write });
      else if (this.write) this.blow("no tenant gets another's", `the host's own ${nameOf(object)} is written`);
    });
  }

  blow(invariant: Invariant, detail: string): void {
    this.violation ??= { invariant, detail };
  }

  compare(what: string, inTenant: string | undefined, onHost: string | undefined): void {
    if (inTenant === onHost) return;
    this.blow("the clusters agree", `${what} is ${inTenant} in the tenant, and ${onHost} on the host`);
  }

  /** For when all is quiet. */
  inspect(): void {
    for (const referee of [...this.#linkReferees.values()].flat()) referee.inspect();
  }

  #observe(tenant: Tenant, observed: Observed): void {
    const { object, write } = observed;
    if (write) this.#judgeOrigin(tenant, object, write);
    if (write && isTerminating(object) && isAmong([NODE, NAMESPACE], object)) {
      this.blow("no live pod is deleted", `${nameOf(object)} is deleted from under its pods`);
    }
    for (const referee of this.#linkReferees.get(tenant) ?? []) referee.observe(observed);
  }

  /** A tenant's name is in the UID and the contents of each of its objects, and so in whatever is made from one. */
  #judgeOrigin(tenant: Tenant, object: KubeObject, write: Write): void {
    for (const other of this.#tenants) {
      if (other === tenant) continue;
      if (write.tenant !== other.name && !JSON.stringify(object).includes(other.name)) continue;
      this.blow(
        "no tenant gets another's",
        `${tenant.name}'s ${nameOf(object)} is written from ${other.name}'s objects`,
      );
    }
  }
}
