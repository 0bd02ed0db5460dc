import type { PersistentVolume } from "../../../shared/k8s/mod.ts";
import type { Driver } from "./driver.ts";

/** Deletes a volume whose claim is gone, unless its policy keeps it. The data goes first, so that none is forgotten. */
export async function reclaim({ client, backing, deleted }: Driver, volume: PersistentVolume): Promise<void> {
  const { name, uid } = volume.metadata;
  if (volume.status?.phase !== "Released" || volume.spec?.persistentVolumeReclaimPolicy !== "Delete") return;
  await backing.remove(name);
  if (!deleted.includes(name)) deleted.push(name);
  await client.delete(volume, { uid });
}
