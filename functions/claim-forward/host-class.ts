// Which of the host's classes a claim asks for.
import { type LinkContext, Refusal } from "podferry";
import {
  STORAGE_CLASS,
  STORAGE_PROVISIONER,
  type StorageClass,
  VOLUME_CLAIM,
  type VolumeClaim,
  WAITS_FOR_CONSUMER,
} from "podferry/k8s";
import { CLAIM_REASON, hostClassFor, PROVISIONER, REASON, standingFor } from "podferry/policy";
import { LeftAlone } from "./refusals.ts";

export async function hostClassOf(claim: VolumeClaim, name: string, context: LinkContext): Promise<string> {
  const { link, tenant } = context;
  // The class may be newer than what the bus has.
  const known = await tenant.get(STORAGE_CLASS, { name });
  const tenantClass = known.object ?? (await tenant.get(STORAGE_CLASS, { name }, { from: "live" })).object;
  if (!tenantClass) throw notServed(claim, name, context);
  await refuseIfItMeantHostsOwn(claim, tenantClass, context);
  const hostClass = hostClassFor(tenantClass, link);
  if (hostClass) return hostClass;
  const message = `class ${name} is lent by other hosts than ${link.host}: run the pod there, or use another class`;
  throw new Refusal(CLAIM_REASON.classNotLent, message);
}

/** A class of podferry's may come back, and its event wakes no claim, so such a claim is tried again. */
function notServed({ metadata }: VolumeClaim, name: string, { link: { tenant, host } }: LinkContext): Refusal {
  if (metadata.annotations?.[STORAGE_PROVISIONER] === PROVISIONER) {
    return new Refusal(CLAIM_REASON.classNotLent, `class ${name} is gone from ${tenant}: use one that ${host} lends`);
  }
  return new LeftAlone(
    CLAIM_REASON.ownClass,
    `class ${name} is ${tenant}'s own, and gets no volume on ${host}: use a class that ${host} lends, or name one in ` +
      `the link's storage.standFor, as in { ${name}: CLASS }`,
  );
}

/**
 * Kubernetes gives a new default class to the unbound claims that have none. By `pods.volumes`, such a claim may have
 * meant the host's of its name, and its next pod would start on an empty volume.
 */
async function refuseIfItMeantHostsOwn(
  { metadata }: VolumeClaim,
  tenantClass: StorageClass,
  { link, host }: LinkContext,
): Promise<void> {
  const isOlder = (metadata.creationTimestamp ?? "") < (tenantClass.metadata.creationTimestamp ?? "");
  if (!isOlder || !link.pods.volumes.includes("persistentVolumeClaim")) return;
  if (!(await host.get(VOLUME_CLAIM, metadata, { from: "live" })).object) return;
  throw new Refusal(
    REASON.notOurs,
    `it is older than its class, and has meant ${link.host}'s own claim ${metadata.name} until now: make it again, with ` +
      'storageClassName: "" to keep that meaning, or as it is for a new volume',
  );
}

/** For a claim with no selected node. */
export async function refuseImmediate(name: string, { link, tenant }: LinkContext): Promise<void> {
  if (standingFor(name, link) === undefined) return;
  const { object: tenantClass } = await tenant.get(STORAGE_CLASS, { name });
  if (!tenantClass || tenantClass.volumeBindingMode === WAITS_FOR_CONSUMER) return;
  throw new LeftAlone(
    CLAIM_REASON.ownClass,
    `storage.standFor names class ${name}, whose claims get no node and so no host: make it again with ` +
      `volumeBindingMode: ${WAITS_FOR_CONSUMER}`,
  );
}
