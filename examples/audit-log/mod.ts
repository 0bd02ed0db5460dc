// Logs each change of a tenant's pods, and emits a PodFailure for any other function that cares.
import { defineFunction, isDeletion, isKind, POD } from "podferry";

const POD_FAILURE = { apiVersion: "podferry.dev/v1", kind: "PodFailure" };

export default defineFunction({
  on: [{ side: "tenant", ...POD }],
  // The default would skip a state that is already superseded, and an audit wants them all.
  delivery: "every",

  async handle(event, { log, emit, retract }) {
    const pod = event.data;
    if (!isKind(POD, pod)) return;
    const { namespace, name } = pod.metadata;
    const phase = isDeletion(event) ? "Deleted" : pod.status?.phase;
    log.info({ id: event.id, at: event.time, phase, node: pod.spec.nodeName }, "audit");
    if (phase === "Failed") await emit({ ...POD_FAILURE, metadata: { namespace, name }, node: pod.spec.nodeName });
    if (phase === "Deleted") await retract(POD_FAILURE, { namespace, name });
  },
});
