import { asRefusal, hasStatus, type Pod, REASON, Refusal, tryEach, withOwnPatch } from "../../shared/model/mod.ts";
import type { LinkContext, Outcome } from "../../shared/sdk/mod.ts";
import { type Change, changesFor, together } from "./changes.ts";
import { controlledBy, hasController } from "./controller.ts";
import { awaitedConfigs } from "./dependencies.ts";
import { hostPodFor } from "./host-pod.ts";
import { recording } from "./record.ts";

/** Makes the tenant's later changes to the host pod. One that is refused blocks no other. */
export async function carryChanges(tenantPod: Pod, seen: Pod, context: LinkContext): Promise<Outcome> {
  const { link, target } = context;
  const pod = withOwnPatch(tenantPod, link);
  const changes = changesFor(seen, hostPodFor(pod, link, seen.spec.nodeName ?? ""), tenantPod);
  let hostPod = seen;
  let waitingFor: string | undefined;

  const make = async ({ patch, subresource, record, adds }: Change): Promise<void> => {
    const awaited = adds && (await awaitedConfigs(withOnlyEphemeral(pod, adds), context));
    waitingFor ||= awaited;
    if (awaited) return;
    // A subresource takes no annotation, so its change is recorded afterwards.
    if (subresource) {
      hostPod = await target.patch(hostPod, patch, { type: "strategic", subresource }).catch((error) => {
        throw subresource === "resize" && isUnserved(error) ? cannotResize(link.host) : error;
      });
    }
    if (!record) return;
    hostPod = await target.patch(hostPod, recording(hostPod, record, subresource ? {} : patch), { type: "strategic" });
  };
  const makeEach = (some: Change[]): Promise<void> => tryEach(some.map((change) => () => make(change)));

  // Labels that change together must never be seen half changed by a selector, unless the host refuses one of them.
  const marks = changes.filter(({ patch }) => patch.metadata);
  const makeMarks = (): Promise<void> =>
    marks.length < 2
      ? makeEach(marks)
      : make(together(marks)).catch((error) => (asRefusal(error, link.host) ? makeEach(marks) : Promise.reject(error)));
  const followAdoption = async (): Promise<void> => {
    if (!hasController(pod) || hasController(hostPod)) return;
    const home = await target.namespace(pod.metadata.namespace ?? "");
    await make({ patch: { metadata: controlledBy(home, link.tenant) }, record: {} });
  };
  await tryEach([makeMarks, followAdoption, () => makeEach(changes.filter(({ patch }) => !patch.metadata))]);
  return waitingFor ? { waitingFor } : undefined;
}

/** For a pod that is gone, the answer names the pod. */
function isUnserved(error: unknown): boolean {
  return hasStatus(error, 404) && error.message.includes("could not find the requested resource");
}

function cannotResize(host: string): Refusal {
  return new Refusal(REASON.changeRefused, `${host} cannot resize a running pod: that takes Kubernetes 1.33 or later`);
}

/** What the rest of the pod names may be long gone, and must not keep a debugger out. */
function withOnlyEphemeral(pod: Pod, container: string): Pod {
  const ephemeralContainers = pod.spec.ephemeralContainers?.filter(({ name }) => name === container);
  return { ...pod, spec: { containers: [], ephemeralContainers } };
}
