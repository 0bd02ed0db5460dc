import { messageOf } from "../../../shared/diagnostics/mod.ts";
import {
  classNameOf,
  keyOf,
  NODE,
  PERSISTENT_VOLUME,
  PROVISIONED_BY,
  parseQuantity,
  SELECTED_NODE,
  STORAGE_CLASS,
  type StorageClass,
  selectedNodeOf,
  VOLUME_CLAIM,
  type VolumeClaim,
  WAITS_FOR_CONSUMER,
} from "../../../shared/k8s/mod.ts";
import type { Driver } from "./driver.ts";
import { affinityFor, sizeFor, volumeNameFor, volumeObject } from "./volume-object.ts";

/** A failure that only another node can mend. */
class WrongNodeError extends Error {}

/** Makes an unbound claim's volume, which the cluster's volume controller then binds. Throws if it must be retried. */
export async function provision(driver: Driver, claim: VolumeClaim): Promise<void> {
  const { client } = driver;
  const name = volumeNameFor(claim);
  if (await client.get(PERSISTENT_VOLUME, { name })) return;
  const storageClass = await client.get(STORAGE_CLASS, { name: classNameOf(claim) ?? "" });
  if (!storageClass) throw new Error(`the class of ${keyOf(claim.metadata)} is gone`);
  if (storageClass.volumeBindingMode === WAITS_FOR_CONSUMER && !selectedNodeOf(claim)) return;

  const begun = `Making a simulated volume for claim "${keyOf(claim.metadata)}"`;
  await driver.tell(claim, { type: "Normal", reason: "Provisioning", message: begun });
  try {
    await makeVolume(driver, claim, storageClass);
  } catch (error) {
    const message = `Cannot make a simulated volume: ${messageOf(error)}`;
    await driver.tell(claim, { type: "Warning", reason: "ProvisioningFailed", message });
    if (error instanceof WrongNodeError) return askForAnotherNode(driver, claim);
    throw error;
  }
  driver.made.push(name);
  const message = `Made the simulated volume ${name}`;
  await driver.tell(claim, { type: "Normal", reason: "ProvisioningSucceeded", message });
}

async function makeVolume(driver: Driver, claim: VolumeClaim, storageClass: StorageClass): Promise<void> {
  const { client, backing, full } = driver;
  const nodeName = selectedNodeOf(claim);
  const node = nodeName ? await client.get(NODE, { name: nodeName }) : undefined;
  if (nodeName && full.has(nodeName)) throw new WrongNodeError(`no room on ${nodeName}`);
  if (nodeName && !node) throw new WrongNodeError(`there is no node ${nodeName}`);

  const nodeAffinity = affinityFor(storageClass, node);
  const source = await backing.create(volumeNameFor(claim), await originalOf(driver, claim));
  await client.create(volumeObject(claim, storageClass, { ...source, nodeAffinity }));
}

/** The name of the volume that a clone starts from. */
async function originalOf({ client, name }: Driver, claim: VolumeClaim): Promise<string | undefined> {
  const source = claim.spec?.dataSource;
  if (!source) return undefined;
  if (source.kind !== VOLUME_CLAIM.kind) throw new Error(`only a claim can be copied, not a ${source.kind}`);

  const original = await client.get(VOLUME_CLAIM, { namespace: claim.metadata.namespace, name: source.name });
  const volumeName = original?.spec?.volumeName;
  const volume = volumeName ? await client.get(PERSISTENT_VOLUME, { name: volumeName }) : undefined;
  if (volume?.metadata.annotations?.[PROVISIONED_BY] !== name) {
    throw new Error(`claim "${source.name}" has no volume of ${name} to copy`);
  }
  const size = volume.spec?.capacity?.storage ?? "0";
  if (parseQuantity(sizeFor(claim)) < parseQuantity(size)) {
    throw new Error(`a copy of claim "${source.name}" needs at least ${size}`);
  }
  return volumeName;
}

/** The scheduler takes the annotation's removal as the sign to choose again. */
async function askForAnotherNode({ client }: Driver, claim: VolumeClaim): Promise<void> {
  const { resourceVersion } = claim.metadata;
  await client.patch(claim, { metadata: { resourceVersion, annotations: { [SELECTED_NODE]: null } } });
}
