import { mergePatch, type Pod, type PodStatus } from "../../shared/k8s/mod.ts";
import type { LinkContext } from "../../shared/sdk/mod.ts";

export async function writeStatus(pod: Pod, wanted: PodStatus, { target }: LinkContext): Promise<Pod> {
  const status = mergePatch(pod.status, wanted);
  return status ? target.patch(pod, { status }, { subresource: "status" }) : pod;
}
