import {
  isKind,
  isTerminating,
  PERSISTENT_VOLUME,
  type PersistentVolume,
  POD,
  type Pod,
  STORAGE_CLASS,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "../../shared/k8s/mod.ts";
import { LABEL } from "../../shared/protocol/mod.ts";
import { inspectClaims } from "./claims-at-rest.ts";
import type { LinkReferee, Observed, Referee, Write } from "./referee.ts";
import { capacityOf, claimNameOf, recordOf, requestOf, sizeOf } from "./storage.ts";
import { nameOf } from "./summary.ts";
import type { Tenant } from "./tenant.ts";
import { VolumeRecord } from "./volume-record.ts";

/** Judges one link's claims, stand-ins and host claims, and what its host pods mount. */
export class ClaimReferee implements LinkReferee {
  readonly #referee: Referee;
  readonly #tenant: Tenant;
  readonly #record: VolumeRecord;

  constructor(referee: Referee, tenant: Tenant) {
    this.#referee = referee;
    this.#tenant = tenant;
    this.#record = new VolumeRecord(tenant);
  }

  observe(observed: Observed): void {
    const { side, object, before, write } = observed;
    this.#record.add(observed);
    if (!write) return;
    const beginsToEnd = before !== undefined && isTerminating(object) && !isTerminating(before);
    if (isKind(POD, object)) {
      if (!before) this.#judgeMount(object);
    } else if (isKind(STORAGE_CLASS, object)) {
      if (beginsToEnd)
        this.#referee.blow("no copy of a live source is deleted", `the lent ${nameOf(object)} is deleted`);
    } else if (isKind(PERSISTENT_VOLUME, object)) {
      if (beginsToEnd) this.#judgeStandInDeletion(before);
      else if (before) this.#judgeSize(object, sizeOf(before), sizeOf(object));
    } else if (isKind(VOLUME_CLAIM, object)) {
      if (!before) this.#judgeCreation(object);
      else if (beginsToEnd) this.#judgeDeletion(object, write);
      else if (side === "tenant") this.#judgeSize(object, capacityOf(before), capacityOf(object));
      else this.#judgeRequest(object, before);
    }
  }

  inspect(): void {
    inspectClaims(this.#referee, this.#tenant, this.#record);
  }

  #judgeDeletion(hostClaim: VolumeClaim, write: Write): void {
    const record = this.#record;
    if (!record.isUsed(hostClaim)) return;
    const isFor = (standIn: PersistentVolume): boolean => recordOf(standIn) === hostClaim.metadata.uid;
    const standIn = this.#tenant.cluster.peek(PERSISTENT_VOLUME, { name: hostClaim.metadata.name });
    if (standIn && isFor(standIn) && record.isReleased(standIn)) return;
    // The stated exception: as at home, an owner who takes a release back after its live read is too late.
    const read = write.afterReading;
    if (read && isKind(PERSISTENT_VOLUME, read) && isFor(read) && record.wasReleasedIn(read.metadata.resourceVersion)) {
      return;
    }
    this.#referee.blow(
      "no used volume is deleted",
      `${nameOf(hostClaim)} is deleted, and its owner has not released it`,
    );
  }

  #judgeStandInDeletion(standIn: PersistentVolume): void {
    const record = this.#record;
    if (!record.isDisposable(standIn)) {
      this.#referee.blow("no used volume is deleted", `${nameOf(standIn)} is deleted, and is not released`);
    }
    const hostClaim = this.#tenant.hostClaimOf(standIn);
    if (!hostClaim || !record.isReleased(standIn)) return;
    // The stated exception: until a clone's stand-in is noted, nothing tells it from a second one, so the clone stays.
    if (hostClaim.spec?.dataSource && record.wasReleasedBeforeAnyPod(standIn)) return;
    this.#referee.blow("no orphan remains", `${nameOf(standIn)} is deleted before its host claim is gone`);
  }

  #judgeMount(hostPod: Pod): void {
    const name = claimNameOf(hostPod);
    if (name === undefined) return;
    const mountable = this.#record.mountableBy(hostPod.metadata.labels?.[LABEL.tenantUid]);
    const hostClaim = this.#tenant.onHost(VOLUME_CLAIM, name);
    // A pod whose host claim has just been lost mounts nothing.
    if (mountable.has(name) && (!hostClaim || hostClaim.metadata.uid === mountable.get(name))) return;
    const detail = `${nameOf(hostPod)} mounts ${hostClaim ? nameOf(hostClaim) : name}, which its claim's stand-in does not record`;
    this.#referee.blow("no pod gets another volume", detail);
  }

  #judgeCreation(hostClaim: VolumeClaim): void {
    const hostPod = this.#tenant.allOnHost(POD).find((pod) => claimNameOf(pod) === hostClaim.metadata.name);
    if (!hostPod) return;
    this.#referee.blow(
      "no pod gets another volume",
      `${nameOf(hostClaim)} replaces a lost one under ${nameOf(hostPod)}`,
    );
  }

  /** No simulated claim ever shrinks. */
  #judgeRequest(hostClaim: VolumeClaim, before: VolumeClaim): void {
    if (requestOf(hostClaim) >= requestOf(before)) return;
    const detail = `${nameOf(hostClaim)} goes from asking ${requestOf(before)}Gi to ${requestOf(hostClaim)}Gi`;
    this.#referee.blow("no spec goes backwards", detail);
  }

  #judgeSize(object: VolumeClaim | PersistentVolume, was: number, is: number): void {
    if (is < was) this.#referee.blow("no status goes backwards", `${nameOf(object)} goes from ${was}Gi to ${is}Gi`);
  }
}
