import type { KubeEvent, Link, Pod } from "podferry";
import { involved, pinnedNodeOf, reflectedEvent, withNameReplaced } from "podferry/policy";

/** A host pod's Event as the tenant pod's, in which the host node has its mirror's name. */
export function eventOfHost(event: KubeEvent, pod: Pod, hostPod: Pod, link: Link): KubeEvent {
  const withMirrorName = (text: string): string => withNameReplaced(text, pinnedNodeOf(hostPod), pod.spec.nodeName);
  return reflectedEvent(event, involved(pod), link, withMirrorName);
}
