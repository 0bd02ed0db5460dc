import type { LinkContext, Pod } from "podferry";
import { mergePatch, type PodStatus } from "podferry/k8s";

export async function writeStatus(pod: Pod, wanted: PodStatus, { target }: LinkContext): Promise<Pod> {
  const status = mergePatch(pod.status, wanted);
  return status ? target.patch(pod, { status }, { subresource: "status" }) : pod;
}
