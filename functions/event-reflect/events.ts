import type { KubeEvent, Link, Pod } from "podferry";
import { involved, pinnedNodeOf, reflectedEvent } from "podferry/policy";

/** A host pod's Event as the tenant pod's, in which the host node has its mirror's name. */
export function eventOfHost(event: KubeEvent, pod: Pod, hostPod: Pod, link: Link): KubeEvent {
  const node = pinnedNodeOf(hostPod);
  // A node's name may be short, so only a whole word counts.
  const withMirrorName = (text: string): string =>
    text.replace(/\w([\w.-]*\w)?/g, (word) => (word === node ? (pod.spec.nodeName ?? word) : word));
  return reflectedEvent(event, involved(pod), link, withMirrorName);
}
