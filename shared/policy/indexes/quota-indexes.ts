// The host writes a ResourceQuota's status for every pod that it admits, so those events stay off the bus.
import {
  type Kind,
  type KubeObject,
  RESOURCE_QUOTA,
  type ResourceQuota,
  type Resources,
  sameJson,
} from "../../k8s/mod.ts";
import { ANNOTATION, QUOTA_SHARE, QUOTA_USE, type QuotaShare, type QuotaUse } from "../../protocol/mod.ts";
import type { LinkConfig } from "../link.ts";
import { hostNamespace, ownerOf } from "../names.ts";
import { isEnforced, isShare, SHARE_NAME, totalUse } from "../quota.ts";
import type { Index, IndexedCluster } from "./index.ts";

/** Keeps one value for each of a tenant's shares. */
abstract class ShareIndex<T> {
  readonly sources = [RESOURCE_QUOTA];
  readonly side = "host";
  readonly link: string;
  protected readonly tenant: string;
  protected readonly cluster: IndexedCluster;
  /** By the ResourceQuota's key. */
  protected readonly kept = new Map<string, { namespace: string; value: T }>();

  constructor({ name, tenant }: LinkConfig, cluster: IndexedCluster) {
    this.link = name;
    this.tenant = tenant;
    this.cluster = cluster;
  }

  protected abstract pick(share: ResourceQuota): T | undefined;

  /** Returns the tenant namespace whose value has changed, if one has. */
  protected keep(key: string, object: ResourceQuota | undefined): string | undefined {
    const before = this.kept.get(key);
    const owner = object && isShare(object) ? ownerOf(object) : undefined;
    const value = object && owner?.tenant === this.tenant ? this.pick(object) : undefined;
    if (sameJson(before?.value, value)) return undefined;
    if (owner && value) this.kept.set(key, { namespace: owner.namespace, value });
    else this.kept.delete(key);
    return before?.namespace ?? owner?.namespace;
  }
}

/** Says which namespaces' shares the host enforces. A change in what is used changes nothing here. */
export class QuotaShareIndex extends ShareIndex<Pick<QuotaShare, "of" | "hard">> implements Index {
  readonly kind = QUOTA_SHARE;

  protected override pick(share: ResourceQuota): Pick<QuotaShare, "of" | "hard"> | undefined {
    const of = share.metadata.annotations?.[ANNOTATION.quota];
    return isEnforced(share) ? { of, hard: share.spec?.hard ?? {} } : undefined;
  }

  update(_kind: Kind, key: string, object: KubeObject | undefined): string[] {
    const changed = this.keep(key, object);
    return changed ? [changed] : [];
  }

  keys(): string[] {
    return [...this.kept.values()].map(({ namespace }) => namespace);
  }

  get(name: string): QuotaShare | undefined | "unknown" {
    if (!this.cluster.listed(RESOURCE_QUOTA)) return "unknown";
    const kept = this.kept.get(`${hostNamespace(this.tenant, name)}/${SHARE_NAME}`);
    return kept && { ...QUOTA_SHARE, metadata: { name }, ...kept.value };
  }
}

/** Sums what a tenant's namespaces use. */
export class QuotaUseIndex extends ShareIndex<Resources> implements Index {
  readonly kind = QUOTA_USE;

  protected override pick({ status }: ResourceQuota): Resources | undefined {
    return status?.used;
  }

  update(_kind: Kind, key: string, object: KubeObject | undefined): string[] {
    return this.keep(key, object) ? this.keys() : [];
  }

  keys(): string[] {
    return [this.tenant];
  }

  get(name: string): QuotaUse | "unknown" {
    if (!this.cluster.listed(RESOURCE_QUOTA)) return "unknown";
    const hard = this.cluster.links("host").find((link) => link.name === this.link)?.quota ?? {};
    const uses = [...this.kept.values()].map(({ value }) => value);
    return { ...QUOTA_USE, metadata: { name }, hard, used: totalUse(hard, uses) };
  }

  /** It has one key, so `shortestRoundMs` alone limits how often that is published. */
  gapMs(): number {
    return 0;
  }
}
