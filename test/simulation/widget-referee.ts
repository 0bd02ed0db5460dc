import { isKind } from "../../shared/k8s/mod.ts";
import { sourceUidOf } from "../../shared/policy/mod.ts";
import type { LinkReferee, Observed, Referee } from "./referee.ts";
import { nameOf, revisionOf, summaryOf } from "./summary.ts";
import type { Tenant } from "./tenant.ts";
import { WIDGET, type Widget } from "./widget.ts";

/** One state that a source has been in. */
interface Version {
  revision: number;
  generation: number;
  size: number;
}

/** Judges one link's synced kind. */
export class WidgetReferee implements LinkReferee {
  readonly #referee: Referee;
  readonly #tenant: Tenant;
  /** By the source's UID. */
  readonly #versions = new Map<string | undefined, Version[]>();

  constructor(referee: Referee, tenant: Tenant) {
    this.#referee = referee;
    this.#tenant = tenant;
  }

  observe({ side, change, object, before, write }: Observed): void {
    if (!isKind(WIDGET, object)) return;
    if (!write) {
      if (side === "tenant") this.#remember(object);
    } else if (side === "tenant") {
      if (this.#isClearedRightly(object, before as Widget)) return;
      this.#judgeStatus(object, before as Widget);
      this.#judgeObservedGeneration(object);
    } else if (change === "deleted") {
      this.#judgeDeletion(object);
    } else {
      this.#judgeSpec(object, before as Widget | undefined);
    }
  }

  inspect(): void {
    const referee = this.#referee;
    for (const copy of this.#tenant.allOnHost(WIDGET)) {
      if (!this.#sourceOf(copy)) referee.blow("no orphan remains", nameOf(copy));
    }
    for (const source of this.#tenant.cluster.all(WIDGET)) {
      const copy = this.#tenant.onHost(WIDGET, source.metadata.name);
      referee.compare(nameOf(source), summaryOf(source), copy && summaryOf(copy));
      const observed = source.status?.observedGeneration;
      if (observed === source.metadata.generation) continue;
      referee.blow("the clusters agree", `${nameOf(source)} stays observed at generation ${observed}`);
    }
  }

  #remember(source: Widget): void {
    const { uid, generation = 0 } = source.metadata;
    const version = { revision: revisionOf(source), generation, size: source.spec.size };
    this.#versions.set(uid, [...this.#versionsOf(uid), version]);
  }

  #judgeDeletion(copy: Widget): void {
    const source = this.#sourceOf(copy);
    if (source) this.#referee.blow("no copy of a live source is deleted", `the copy of ${nameOf(source)} is deleted`);
  }

  /** The stated exception: a create has no precondition, so a copy that is made again may begin older than the last. */
  #judgeSpec(copy: Widget, before: Widget | undefined): void {
    const version = this.#versionsOf(sourceUidOf(copy)).find(({ revision }) => revision === revisionOf(copy));
    if (version?.size !== copy.spec.size) {
      this.#referee.blow("no spec goes backwards", `${nameOf(copy)} is ${summaryOf(copy)}, as its source never was`);
    }
    if (before && revisionOf(copy) < revisionOf(before)) {
      const detail = `${nameOf(copy)} goes from ${summaryOf(before)} to ${summaryOf(copy)}`;
      this.#referee.blow("no spec goes backwards", detail);
    }
  }

  /** The status of a copy that is gone no longer holds, and the next copy begins with none. */
  #isClearedRightly(source: Widget, before: Widget): boolean {
    const copy = this.#tenant.onHost(WIDGET, source.metadata.name);
    return Object.keys(source.status ?? {}).length === 0 && copy?.metadata.uid !== before.status?.copy;
  }

  #judgeStatus(source: Widget, before: Widget): void {
    const was = before.status;
    const is = source.status;
    const isAnothers = is?.source !== source.metadata.uid;
    const isOlder = (is?.report ?? 0) < (was?.report ?? 0);
    const observesLess = is?.copy === was?.copy && (is?.observedGeneration ?? 0) < (was?.observedGeneration ?? 0);
    if (!isAnothers && !isOlder && !observesLess) return;
    const detail = `${nameOf(source)} goes from ${JSON.stringify(was)} to ${JSON.stringify(is)}`;
    this.#referee.blow("no status goes backwards", detail);
  }

  /** The operator must have seen the spec of that generation, or of a later one. */
  #judgeObservedGeneration(source: Widget): void {
    const { observedGeneration = 0, size } = source.status ?? {};
    const versions = this.#versionsOf(source.metadata.uid);
    if (versions.some((version) => version.generation >= observedGeneration && version.size === size)) return;
    const detail = `${nameOf(source)} is observed at generation ${observedGeneration}, and the operator saw size ${size}`;
    this.#referee.blow("no generation is observed early", detail);
  }

  #versionsOf(uid: string | undefined): Version[] {
    return this.#versions.get(uid) ?? [];
  }

  #sourceOf(copy: Widget): Widget | undefined {
    const found = this.#tenant.own(WIDGET, copy.metadata.name);
    return found?.metadata.uid === sourceUidOf(copy) ? found : undefined;
  }
}
