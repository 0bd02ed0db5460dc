import { isAmong, type KubeObject, PERSISTENT_VOLUME, VOLUME_CLAIM } from "../../shared/k8s/mod.ts";
import { MemoryCluster } from "../../shared/testing/memory/mod.ts";

/** A cluster in which each claim and each volume begins Pending, and with the finalizer that protects it while in use. */
export class AdmittingCluster extends MemoryCluster {
  override create<T extends KubeObject>(object: T): Promise<T> {
    if (!isAmong([VOLUME_CLAIM, PERSISTENT_VOLUME], object)) return super.create(object);
    const finalizer =
      object.kind === VOLUME_CLAIM.kind ? "kubernetes.io/pvc-protection" : "kubernetes.io/pv-protection";
    const metadata = { ...object.metadata, finalizers: [finalizer] };
    return super.create({ ...object, metadata, status: { phase: "Pending" } });
  }
}
