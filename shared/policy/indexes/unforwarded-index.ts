import type { Store } from "../../bridge/store.ts";
import type { Pod } from "../../k8s/mod.ts";
import { UNFORWARDED_POD, type UnforwardedPod } from "../../protocol/mod.ts";
import type { Decision } from "../../routing/router.ts";

/** Keeps a note for each pod that is bound to a mirror and is not forwarded. Its host never hears of it. */
export function noteUnforwarded(
  store: Store<UnforwardedPod>,
  key: string,
  pod: Pod | undefined,
  decision: Decision | undefined,
): void {
  if (!pod || !decision?.whyNot) {
    store.remove(key);
    return;
  }
  const { namespace, name, uid = "", resourceVersion } = pod.metadata;
  store.set({
    ...UNFORWARDED_POD,
    metadata: { namespace, name },
    link: decision.end.link.name,
    tenantUid: uid,
    version: resourceVersion,
    message: decision.whyNot,
  });
}
