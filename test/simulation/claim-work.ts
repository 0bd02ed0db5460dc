// What each action on claims does. One whose object is not there does nothing.
import { type KubeObject, PERSISTENT_VOLUME, POD, VOLUME_CLAIM } from "../../shared/k8s/mod.ts";
import type { ClaimWork } from "./schedule.ts";
import { NODE_NAME } from "./setting.ts";
import { type Policy, requestOf } from "./storage.ts";
import type { Target } from "./work.ts";

/** Each of the two claims has a pod of its own. An action on stand-ins is on all that were made for the claim's name. */
export function claimWork({ tenant, which }: Target): Record<ClaimWork, () => unknown> {
  const { cluster, host } = tenant;
  const name = `claim-${which}`;
  const podName = `user-${which}`;
  const claim = tenant.own(VOLUME_CLAIM, name);
  const pod = tenant.own(POD, podName);
  const standIns = cluster.all(PERSISTENT_VOLUME).filter(({ spec }) => spec?.claimRef?.name === name);

  const use = (policy: Policy, nodeName?: string): void => {
    if (!tenant.own(VOLUME_CLAIM, name)) tenant.createClaim(name, policy);
    if (!tenant.own(POD, podName)) tenant.createPodOnClaim(podName, name, nodeName);
  };
  const remove = (...objects: (KubeObject | undefined)[]): void => {
    for (const object of objects) if (object) void cluster.delete(object);
  };
  // With its pod gone nothing protects the claim, and its owner waits until it is gone too.
  const removeAtOnce = (): void => {
    if (pod) cluster.remove(POD, pod.metadata);
    if (claim) cluster.remove(VOLUME_CLAIM, claim.metadata);
  };
  const setPolicy = (persistentVolumeReclaimPolicy: Policy): void => {
    for (const standIn of standIns) void cluster.patch(standIn, { spec: { persistentVolumeReclaimPolicy } });
  };

  return {
    "use claim": () => use("Delete"),
    "use claim on a preset node": () => use("Delete", NODE_NAME),
    "use claim of a Retain class": () => use("Retain"),
    "delete claim's pod": () => remove(pod),
    "delete claim": () => remove(claim),
    "delete pod and claim": () => remove(pod, claim),
    "replace claim": () => {
      removeAtOnce();
      use("Delete");
    },
    "replace claim on a preset node": () => {
      removeAtOnce();
      use("Delete", NODE_NAME);
    },
    "retain stand-in": () => setPolicy("Retain"),
    "retain stand-in as its claim goes": () => {
      setPolicy("Retain");
      removeAtOnce();
    },
    "stop retaining stand-in": () => setPolicy("Delete"),
    "rebind stand-in": () => {
      const retained = standIns.find(
        ({ spec, status }) => status?.phase === "Released" && spec?.persistentVolumeReclaimPolicy === "Retain",
      );
      if (!retained) return;
      void cluster.patch(retained, { spec: { claimRef: { uid: null } } });
      use("Retain");
    },
    "delete stand-in": () => remove(...standIns),
    "delete stand-in, pod and claim": () => {
      remove(...standIns);
      removeAtOnce();
    },
    "delete host claim": () => {
      const hostClaim =
        claim && tenant.onHost(VOLUME_CLAIM, claim.spec?.volumeName ?? `podferry-${claim.metadata.uid}`);
      return hostClaim && host.delete(hostClaim);
    },
    // An API server lets only a bound claim grow.
    "expand claim": () => {
      if (claim?.status?.phase !== "Bound") return;
      void cluster.patch(claim, { spec: { resources: { requests: { storage: `${requestOf(claim) + 1}Gi` } } } });
    },
    "clone claim": () => {
      if (!tenant.own(VOLUME_CLAIM, "claim-1")) tenant.createClaim("claim-1", "Delete", "claim-0");
      if (!tenant.own(POD, "user-1")) tenant.createPodOnClaim("user-1", "claim-1");
    },
  };
}
