import {
  PERSISTENT_VOLUME,
  PROVISIONED_BY,
  STORAGE_PROVISIONER,
  type StorageClass,
  VOLUME_CLAIM,
} from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import { noBacking } from "./backing.ts";
import { recordEvent } from "./claim-event.ts";
import { type ClassOptions, classObject } from "./class-object.ts";
import type { Driver } from "./driver.ts";
import { expand } from "./expand.ts";
import { folderBacking } from "./folder-backing.ts";
import { provision } from "./provision.ts";
import { reclaim } from "./reclaim.ts";
import { reconcileEach } from "./reconcile-each.ts";

export interface ProvisionerOptions {
  /** The name by which classes call it, which is also its CSI driver's. Each one in a cluster needs its own. */
  name?: string;
  /** Gives each volume a folder under this one, which a real node can mount. Without it, volumes hold nothing. */
  folder?: string;
}

/** Simulates an external provisioner: it makes, copies, grows and deletes volumes, but has no disk behind them. */
export class SimulatedProvisioner {
  readonly name: string;
  /** The names of the volumes that it has made, in order. */
  readonly made: string[] = [];
  /** The names of the volumes that it has deleted, in order. */
  readonly deleted: string[] = [];
  /** The nodes on which it finds no room. */
  readonly full = new Set<string>();
  readonly #driver: Driver;
  #life: AbortController | undefined;

  constructor(client: KubeClient, { name = "simulated.lab.podferry.dev", folder }: ProvisionerOptions) {
    this.name = name;
    this.#driver = {
      name,
      client,
      backing: folder ? folderBacking(folder) : noBacking(name),
      made: this.made,
      deleted: this.deleted,
      full: this.full,
      // An Event that is refused, as in a namespace that is being deleted, must not hold up the work.
      tell: (claim, notice) => recordEvent(client, name, claim, notice).catch(() => {}),
    };
  }

  /** Makes a class that this provisioner serves. It waits for a consumer unless told otherwise. */
  addClass(name: string, options: ClassOptions = {}): Promise<StorageClass> {
    return this.#driver.client.create(classObject(this.name, name, options));
  }

  start(): void {
    if (this.#life) return;
    this.#life = new AbortController();
    const { signal } = this.#life;
    const driver = this.#driver;
    reconcileEach(driver.client, signal, {
      kind: VOLUME_CLAIM,
      isMine: ({ metadata }) => metadata.annotations?.[STORAGE_PROVISIONER] === this.name,
      reconcile: (claim) => (claim.spec?.volumeName ? expand(driver, claim) : provision(driver, claim)),
    });
    reconcileEach(driver.client, signal, {
      kind: PERSISTENT_VOLUME,
      isMine: ({ metadata }) => metadata.annotations?.[PROVISIONED_BY] === this.name,
      reconcile: (volume) => reclaim(driver, volume),
    });
  }

  /** Stops serving, and leaves its classes and volumes. `start()` resumes. */
  stop(): void {
    this.#life?.abort();
    this.#life = undefined;
  }
}
