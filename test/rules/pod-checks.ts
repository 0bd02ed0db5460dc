import { EVENT, isReady, type Pod } from "../../shared/k8s/mod.ts";
import { type Scene, type SceneCluster, until } from "../support/mod.ts";

/** The tenant pod, once it passes the check. */
export function becomes(scene: Scene, pod: Pod | string, what: string, check: (pod: Pod) => unknown): Promise<Pod> {
  const probe = async (): Promise<Pod> => {
    const now = await scene.tenantPod(pod);
    if (now && check(now)) return now;
    throw new Error(`its status is ${JSON.stringify(now?.status)}`);
  };
  // A refused pod is tried again up to half a minute later.
  return until(`${typeof pod === "string" ? pod : pod.metadata.name} ${what}`, probe, 60_000);
}

/** Waits until the pod is Pending for that reason, and both its status and an Event give the cause. */
export async function isHeldUp(scene: Scene, pod: Pod, reason: string, cause: RegExp): Promise<void> {
  const shows = ({ status }: Pod) =>
    status?.phase === "Pending" && status.reason === reason && cause.test(status.message ?? "");
  await becomes(scene, pod, `is held up as ${reason}`, shows);
  await hasEvent(scene, pod, reason, cause);
}

export async function hasEvent(scene: Scene, { metadata }: Pod, reason: string, cause: RegExp): Promise<void> {
  const query = { namespace: metadata.namespace, fieldSelector: `involvedObject.uid=${metadata.uid},reason=${reason}` };
  await until(`${metadata.name} has the Event ${reason}`, async () =>
    (await scene.tenant.list(EVENT, query)).some(({ message = "" }) => cause.test(message)),
  );
}

/** Waits until the pod is Ready, with no word left of what held it up. */
export function starts(scene: Scene, pod: Pod | string): Promise<Pod> {
  return becomes(scene, pod, "starts", (now) => isReady(now) && !now.status?.reason && !now.status?.message);
}

/** For what a pod cannot even ask of an older Kubernetes. */
export async function minorVersionOf(cluster: SceneCluster): Promise<number> {
  return Number((await cluster.request<{ minor: string }>("GET", "/version")).minor);
}
