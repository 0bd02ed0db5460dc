import {
  claimUsesOf,
  classNameOf,
  keyOf,
  type ObjectName,
  STORAGE_CLASS,
  VOLUME_CLAIM,
} from "../../../shared/k8s/mod.ts";
import { isServedClass, isVolumeName } from "../../../shared/policy/mod.ts";
import type { Gap } from "./gap.ts";
import type { Subject } from "./subject.ts";

/** The pods name their claims, so a link without storage needs no right to list any. */
export async function claimGaps({ link, workloads, list }: Subject): Promise<Gap[]> {
  const { kind } = VOLUME_CLAIM;
  const used = new Map<string, ObjectName>();
  for (const pod of workloads.forwarded) {
    // A type in `pods.volumes` means the host's own claim of that name.
    for (const { claimName } of claimUsesOf(pod).filter(({ type }) => !link.pods.volumes.includes(type))) {
      const name = { namespace: pod.metadata.namespace, name: claimName };
      used.set(keyOf(name), name);
    }
  }
  if (used.size === 0) return [];
  if (!link.storage) {
    const cause = {
      key: "storage",
      why: `storage is off, so a pod with a claim does not start on ${link.host}`,
      fix: 'give the link "storage: true" in the config of both sites, or pass --with storage',
    };
    return [...used.values()].map((object) => ({ kind, object, ...cause }));
  }

  const [claims, classes] = await Promise.all([list(VOLUME_CLAIM), list(STORAGE_CLASS)]);
  if (!claims || !classes) return [];
  const served = new Set(classes.filter((each) => isServedClass(each, link)).map(({ metadata }) => metadata.name));
  const cause = {
    key: "storage.standFor",
    why: `a claim gets a volume on ${link.host} only if its class is lent or stood for`,
    fix: `name a class that ${link.host} lends, or list the claim's class in the link's storage.standFor`,
  };
  return claims
    .filter((claim) => used.has(keyOf(claim.metadata)))
    .filter((claim) => !isVolumeName(claim.spec?.volumeName) && !served.has(classNameOf(claim) ?? ""))
    .map(({ metadata }) => ({ kind, object: metadata, ...cause }));
}
