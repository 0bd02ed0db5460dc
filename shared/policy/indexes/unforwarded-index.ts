import { type Kind, POD, type Pod } from "../../k8s/mod.ts";
import { UNFORWARDED_POD, type UnforwardedPod } from "../../protocol/mod.ts";
import type { Index, IndexedCluster } from "./index.ts";

/** An UnforwardedPod for each pod that is bound to a mirror and stays at home. Its host never hears of it. */
export class UnforwardedIndex implements Index {
  readonly kind = UNFORWARDED_POD;
  readonly sources = [POD];
  readonly #cluster: IndexedCluster;
  readonly #objects = new Map<string, UnforwardedPod>();

  constructor(cluster: IndexedCluster) {
    this.#cluster = cluster;
  }

  update(_kind: Kind, key: string, pod: Pod | undefined): string[] {
    const forwarding = pod && this.#cluster.forwardingOf(pod);
    if (!pod || !forwarding?.whyNot) return this.#objects.delete(key) ? [key] : [];
    const { namespace, name, uid = "", resourceVersion } = pod.metadata;
    this.#objects.set(key, {
      ...UNFORWARDED_POD,
      metadata: { namespace, name },
      link: forwarding.link.name,
      tenantUid: uid,
      version: resourceVersion,
      message: forwarding.whyNot,
    });
    return [key];
  }

  keys(): Iterable<string> {
    return this.#objects.keys();
  }

  get(key: string): UnforwardedPod | undefined {
    return this.#objects.get(key);
  }
}
