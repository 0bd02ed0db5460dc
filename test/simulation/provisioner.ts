import {
  HOSTNAME,
  isKind,
  isTerminating,
  PERSISTENT_VOLUME,
  type PersistentVolume,
  SELECTED_NODE,
  STORAGE_PROVISIONER,
  selectedNodeOf,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "../../shared/k8s/mod.ts";
import type { MemoryCluster } from "../../shared/testing/memory/mod.ts";
import { capacityOf, requestOf } from "./storage.ts";
import type { Timeline } from "./timeline.ts";

/** The share of claims that are handed back while there is turbulence. */
const HANDED_BACK = 0.2;

/** The host's provisioner and resizer. Both are slow, and act on a claim as it was when they began. */
export class Provisioner {
  readonly #timeline: Timeline;
  readonly #host: MemoryCluster;
  /** The UIDs of the claims that it has begun to provision. */
  readonly #begun = new Set<string | undefined>();

  constructor(timeline: Timeline, host: MemoryCluster) {
    this.#timeline = timeline;
    this.#host = host;
    host.onChange((change, claim, before) => {
      if (change === "deleted" || !isKind(VOLUME_CLAIM, claim) || isTerminating(claim)) return;
      const { uid, annotations = {} } = claim.metadata;
      if (annotations[STORAGE_PROVISIONER] && !this.#begun.has(uid)) {
        this.#begun.add(uid);
        timeline.after(timeline.random.duration(8, 4096), () => this.#provision(claim));
      } else if (before && requestOf(claim) !== requestOf(before)) {
        timeline.after(timeline.random.duration(8, 4096), () => this.#resize(claim));
      }
    });
  }

  /** A claim that is deleted meanwhile still gets its volume. A clone whose source is gone never does. */
  #provision(seen: VolumeClaim): void {
    const { random, turbulence } = this.#timeline;
    const source = seen.spec?.dataSource?.name;
    if (source && !this.#host.peek(VOLUME_CLAIM, { ...seen.metadata, name: source })) return;
    const claim = this.#current(seen);
    if (claim && turbulence > 0 && random.chance(HANDED_BACK)) {
      void this.#host.patch(claim, { metadata: { annotations: { [SELECTED_NODE]: null } } });
    } else {
      void this.#host.create(volumeFor(seen));
    }
  }

  #resize(seen: VolumeClaim): void {
    const claim = this.#current(seen);
    if (!claim || requestOf(seen) <= capacityOf(claim)) return;
    void this.#host.patch(claim, { status: { capacity: seen.spec?.resources?.requests } });
  }

  #current({ metadata }: VolumeClaim): VolumeClaim | undefined {
    const claim = this.#host.peek(VOLUME_CLAIM, metadata);
    return claim?.metadata.uid === metadata.uid ? claim : undefined;
  }
}

function volumeFor(claim: VolumeClaim): PersistentVolume {
  const { namespace, name, uid } = claim.metadata;
  const onNode = { key: HOSTNAME, operator: "In", values: [selectedNodeOf(claim) ?? ""] };
  return {
    ...PERSISTENT_VOLUME,
    metadata: { name: `disk-${uid}` },
    spec: {
      claimRef: { namespace, name, uid },
      capacity: claim.spec?.resources?.requests,
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onNode] }] } },
    },
  };
}
