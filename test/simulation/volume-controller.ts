import {
  isTerminating,
  type KubeObject,
  PERSISTENT_VOLUME,
  type PersistentVolume,
  POD,
  STORAGE_CLASS,
  STORAGE_PROVISIONER,
  selectedNodeOf,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "../../shared/k8s/mod.ts";
import type { MemoryCluster } from "../../shared/testing/memory/mod.ts";
import { controlLoop } from "./control-loop.ts";
import { claimNameOf, requestOf, sizeOf } from "./storage.ts";
import type { Timeline } from "./timeline.ts";

/**
 * A cluster's controllers for volumes: they bind, release, and remove the protecting finalizers. An object gets one
 * write in each step, so podferry sees the states in between, such as a terminating volume that is Released.
 */
export class VolumeController {
  readonly #cluster: MemoryCluster;

  constructor(timeline: Timeline, cluster: MemoryCluster) {
    this.#cluster = cluster;
    controlLoop(timeline, cluster, [VOLUME_CLAIM, PERSISTENT_VOLUME, POD, STORAGE_CLASS], () => {
      for (const claim of cluster.all(VOLUME_CLAIM)) this.#tendClaim(claim);
      for (const volume of cluster.all(PERSISTENT_VOLUME)) this.#tendVolume(volume);
    });
  }

  #tendClaim(claim: VolumeClaim): void {
    const volumeName = claim.spec?.volumeName;
    if (isTerminating(claim) && !this.#isInUse(claim)) this.#letGo(claim);
    else if (!volumeName) this.#findVolume(claim);
    else if (claim.status?.phase === "Pending") this.#finishBinding(claim, volumeName);
  }

  /** A pod that has no node yet protects no claim. */
  #isInUse({ metadata }: VolumeClaim): boolean {
    const pods = this.#cluster.all(POD).filter((pod) => pod.metadata.namespace === metadata.namespace);
    return pods.some((pod) => pod.spec.nodeName && claimNameOf(pod) === metadata.name);
  }

  #findVolume(claim: VolumeClaim): void {
    const cluster = this.#cluster;
    const volume = cluster.all(PERSISTENT_VOLUME).find((each) => isReservedFor(each, claim));
    if (volume) {
      void cluster.patch(volume, { spec: { claimRef: { uid: claim.metadata.uid } }, status: { phase: "Bound" } });
      void cluster.patch(claim, { spec: { volumeName: volume.metadata.name } });
      return;
    }
    const provisioner = cluster.peek(STORAGE_CLASS, { name: claim.spec?.storageClassName ?? "" })?.provisioner;
    if (!provisioner || !selectedNodeOf(claim)) return;
    void cluster.patch(claim, { metadata: { annotations: { [STORAGE_PROVISIONER]: provisioner } } });
  }

  #finishBinding(claim: VolumeClaim, name: string): void {
    const capacity = this.#cluster.peek(PERSISTENT_VOLUME, { name })?.spec?.capacity;
    void this.#cluster.patch(claim, { status: { phase: "Bound", capacity } });
  }

  #tendVolume(volume: PersistentVolume): void {
    const cluster = this.#cluster;
    const { namespace, name = "", uid } = volume.spec?.claimRef ?? {};
    const claim = cluster.peek(VOLUME_CLAIM, { namespace, name });
    const hasLost = (claim?.spec?.volumeName ?? volume.metadata.name) !== volume.metadata.name;
    const isDisposable = volume.spec?.persistentVolumeReclaimPolicy === "Delete";
    if (isTerminating(volume) && volume.status?.phase !== "Bound") this.#letGo(volume);
    else if (!uid) void cluster.patch(volume, { status: { phase: "Available" } });
    else if (claim?.metadata.uid !== uid) void cluster.patch(volume, { status: { phase: "Released" } });
    else if (hasLost && isDisposable) void cluster.patch(volume, { status: { phase: "Released" } });
    else if (hasLost) void cluster.patch(volume, { spec: { claimRef: { uid: null } } });
  }

  #letGo(object: KubeObject): void {
    void this.#cluster.patch(object, { metadata: { finalizers: null } });
  }
}

function isReservedFor(volume: PersistentVolume, claim: VolumeClaim): boolean {
  const { namespace, name, uid = claim.metadata.uid } = volume.spec?.claimRef ?? {};
  const isNamed = namespace === claim.metadata.namespace && name === claim.metadata.name && uid === claim.metadata.uid;
  return isNamed && !isTerminating(volume) && sizeOf(volume) >= requestOf(claim);
}
