// Sets a claim's selected node for a pod that bypasses the scheduler, and removes one that will give it no volume.
import { type CloudEvent, defineFunction, isDeletion, isKind, keyOf, NODE, POD, parseKey } from "podferry";
import { claimUsesOf, STORAGE_CLASS, VOLUME_CLAIM, wasSeen } from "podferry/k8s";
import { hasStorage, isHandedBack, isServedClass, sourceOfHostClaim } from "podferry/policy";
import { selectForPod } from "./preset-node.ts";
import { withdrawSelection } from "./withdraw.ts";

const BY_POD = "#pod";

export default defineFunction({
  on: [
    { side: "tenant", ...VOLUME_CLAIM },
    { side: "host", ...VOLUME_CLAIM, linkOnly: true, keys: keysOfHandedBack },
    { side: "tenant", ...POD, keys: keysOfWaitingPod },
    { side: "tenant", ...STORAGE_CLASS, where: isServedClass, keys: () => [] },
  ],
  writes: "tenant",
  uses: [
    { ...VOLUME_CLAIM, verbs: ["patch"] },
    { ...NODE, verbs: ["get"] },
  ],
  perLink: true,
  runsFor: hasStorage,

  handle(event, context) {
    const { key } = context;
    if (key.endsWith(BY_POD)) return selectForPod(parseKey(key.slice(0, -BY_POD.length)), context);
    return withdrawSelection(event, context);
  },
});

function keysOfHandedBack({ data }: CloudEvent): string[] {
  const source = isKind(VOLUME_CLAIM, data) && isHandedBack(data) && sourceOfHostClaim(data);
  return source ? [keyOf(source)] : [];
}

function keysOfWaitingPod(event: CloudEvent): string[] {
  const { data, subject } = event;
  const waits = isKind(POD, data) && !isDeletion(event) && !wasSeen(data) && claimUsesOf(data).length > 0;
  return waits ? [subject + BY_POD] : [];
}
