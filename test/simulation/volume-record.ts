import {
  isKind,
  isTerminating,
  PERSISTENT_VOLUME,
  type PersistentVolume,
  POD,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "../../shared/k8s/mod.ts";
import type { Observed } from "./referee.ts";
import { claimNameOf, recordOf } from "./storage.ts";
import type { Tenant } from "./tenant.ts";

type Uid = string | undefined;

/** What has happened to one link's volumes. It goes by the clusters' changes, and by none of podferry's rules or marks. */
export class VolumeRecord {
  readonly #tenant: Tenant;
  /** The host claims that a host pod has named, or that are bound clones. */
  readonly #used = new Set<Uid>();
  /** The host claims that a host pod has named. */
  readonly #named = new Set<Uid>();
  /** The stand-ins that were released before a host pod had named their host claims. */
  readonly #releasedUnnamed = new Set<Uid>();
  /** By the host claim: the stand-in that a claim was last bound to. */
  readonly #boundStandIns = new Map<Uid, Uid>();
  /** The versions in which stand-ins were released. */
  readonly #releasedVersions = new Set<string | undefined>();
  /** The name of the claim of each tenant pod that has had a node. */
  readonly #claimNames = new Map<Uid, string>();
  /** By the tenant pod: the host claims that its claim's stand-in has recorded since the pod got its node. */
  readonly #mountable = new Map<Uid, Map<string, Uid>>();

  constructor(tenant: Tenant) {
    this.#tenant = tenant;
  }

  add({ side, change, object, before }: Observed): void {
    if (change === "deleted") return;
    if (side === "host") {
      if (isKind(POD, object) && !before) this.#addNaming(this.#tenant.onHost(VOLUME_CLAIM, claimNameOf(object) ?? ""));
      if (isKind(VOLUME_CLAIM, object) && object.spec?.dataSource && object.spec.volumeName)
        this.#used.add(object.metadata.uid);
    } else if (isKind(PERSISTENT_VOLUME, object)) {
      if (object.status?.phase === "Bound") this.#boundStandIns.set(recordOf(object), object.metadata.uid);
      if (this.isReleased(object)) this.#addRelease(object);
    } else if (isKind(POD, object) || isKind(VOLUME_CLAIM, object)) {
      if (isKind(POD, object) && object.spec.nodeName)
        this.#claimNames.set(object.metadata.uid, claimNameOf(object) ?? "");
      for (const [podUid, claimName] of this.#claimNames) this.#addMountable(podUid, claimName);
    }
  }

  isUsed({ metadata }: VolumeClaim): boolean {
    return this.#used.has(metadata.uid);
  }

  /**
   * Whether its owner has given a stand-in's data up: the policy is Delete, and its claim is gone or has another volume.
   * A second stand-in, which podferry makes when the owner's has come and gone, says nothing of what the owner wants.
   */
  isReleased(standIn: PersistentVolume): boolean {
    const { metadata } = standIn;
    const isOwners = (this.#boundStandIns.get(recordOf(standIn)) ?? metadata.uid) === metadata.uid;
    return isOwners && this.isDisposable(standIn);
  }

  /** Whether a stand-in has the policy Delete and serves no claim, whoever wanted that. */
  isDisposable(standIn: PersistentVolume): boolean {
    const { metadata, spec } = standIn;
    const { name = "", uid } = spec?.claimRef ?? {};
    if (!uid || isTerminating(standIn) || spec?.persistentVolumeReclaimPolicy !== "Delete") return false;
    const claim = this.#tenant.own(VOLUME_CLAIM, name);
    return claim?.metadata.uid !== uid || (claim.spec?.volumeName ?? metadata.name) !== metadata.name;
  }

  wasReleasedBeforeAnyPod({ metadata }: PersistentVolume): boolean {
    return this.#releasedUnnamed.has(metadata.uid);
  }

  wasReleasedIn(version: string | undefined): boolean {
    return this.#releasedVersions.has(version);
  }

  /** The UIDs of the host claims that a tenant pod may mount, by their names. */
  mountableBy(podUid: Uid): Map<string, Uid> {
    return this.#mountable.get(podUid) ?? new Map();
  }

  #addNaming(hostClaim: VolumeClaim | undefined): void {
    if (!hostClaim) return;
    this.#named.add(hostClaim.metadata.uid);
    this.#used.add(hostClaim.metadata.uid);
  }

  #addRelease(standIn: PersistentVolume): void {
    this.#releasedVersions.add(standIn.metadata.resourceVersion);
    if (!this.#named.has(recordOf(standIn))) this.#releasedUnnamed.add(standIn.metadata.uid);
  }

  /** The stated exception: as at home, a deleted pod may still start, and then finds a later claim of the name. */
  #addMountable(podUid: Uid, claimName: string): void {
    const claim = this.#tenant.own(VOLUME_CLAIM, claimName);
    const standIn = claim && this.#tenant.standInOf(claim);
    if (standIn) this.#mountable.set(podUid, this.mountableBy(podUid).set(standIn.metadata.name, recordOf(standIn)));
  }
}
