// What `import … from "podferry"` gives. Start with contract.ts for a function, or sync/sync.ts for a synced kind.

export { messageOf } from "../diagnostics/errors.ts";
export type { Logger } from "../diagnostics/logger.ts";
export { ApiError, hasStatus } from "../k8s/errors.ts";
export {
  type AnyObject,
  CONFIG_MAP,
  type ConfigMap,
  EVENT,
  isKind,
  type Kind,
  type KubeEvent,
  type KubeObject,
  keyOf,
  NAMESPACE,
  type Namespace,
  NODE,
  type Node,
  type ObjectName,
  POD,
  type Pod,
  parseKey,
  SECRET,
  SERVICE,
  type Secret,
  type Service,
} from "../k8s/objects.ts";
export { isFinished, isReady, isTerminating } from "../k8s/pod-state.ts";
export type { Link, LinkConfig } from "../policy/link.ts";
export { SYSTEM_NAMESPACE } from "../policy/names.ts";
export { type CloudEvent, isDeletion } from "../protocol/cloud-event.ts";
export { LABEL } from "../protocol/marks.ts";
export type { Side } from "../protocol/side.ts";
export { Refusal } from "../protocol/verdicts.ts";
export { BACKEND_USES, REFUSED_BACKENDS, whyNotBackends } from "./backends.ts";
export type * from "./contract.ts";
export { defineFunction } from "./define-function.ts";
export { type Fenced, fenced } from "./fenced.ts";
export { isLent } from "./is-lent.ts";
export { lentPriorities } from "./lent-priorities.ts";
export { passRoom } from "./pass-room.ts";
export { recordEvent, untilInvolvedIsKnown } from "./record-event.ts";
export { servedClassOf } from "./served-class.ts";
export { defineSync } from "./sync/define-sync.ts";
export type { Attachments, Guard, Returned, Sync, SyncedObject } from "./sync/sync.ts";
export { isVerdictKey, showVerdict, type Verdict, verdictOn, verdictTrigger } from "./sync/verdict.ts";
export { tell } from "./tell.ts";
export { untilWatched } from "./until-watched.ts";
