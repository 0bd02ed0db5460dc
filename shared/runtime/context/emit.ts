import {
  type AnyObject,
  type Kind,
  type KubeObject,
  type ObjectName,
  SECRET,
  sameJson,
  sameKind,
} from "../../k8s/mod.ts";
import { envelopeOf, isDeletion, subjectOf } from "../../protocol/mod.ts";
import { lanesToEmit } from "../../routing/instances.ts";
import { type Call, StartOver } from "./call.ts";

/** Makes `object` the emitted object of that name, or ends it if there is none. What would change nothing is not sent. */
export async function emit(call: Call, kind: Kind, name: ObjectName, object?: KubeObject): Promise<void> {
  if (!kind.apiVersion || !kind.kind || !name?.name)
    throw new Error("an object needs apiVersion, kind and metadata.name");
  if (sameKind(kind, SECRET)) throw new Error("a Secret cannot be emitted: no event may hold one");
  const { instance, functions, state, now } = call.environment;
  for (const lane of lanesToEmit(instance, kind, functions)) {
    const shared = lane.link && !instance.link ? true : undefined;
    const subject = subjectOf(lane, kind, name, shared);
    const stored = await call.firstSeen(lane, subject);
    const current = stored?.event && !isDeletion(stored.event) ? stored.event : undefined;
    if (current && current.emitter === undefined) {
      throw new Error(
        `${instance.cluster} has a ${kind.kind} of that name: write it through target, or emit a kind of your own`,
      );
    }
    const data = object ?? current?.data;
    if (!data || sameJson(current?.data, object)) continue;
    const origin = {
      cluster: instance.cluster,
      link: lane.link,
      shared,
      emitter: instance.fn.name,
      time: now(),
    } as const;
    const event = { ...envelopeOf(data, object ? "changed" : "deleted", origin), data: data as AnyObject };
    await call.confirm();
    if (!(await state(lane).put(subject, event, stored?.sequence ?? 0))) {
      call.isOutdated = true;
      throw new StartOver("another replica has emitted it meanwhile");
    }
    call.forget(lane, subject);
  }
}
