// What `import … from "podferry"` gives.
export { type CloudEvent, isDeletion } from "../model/cloud-event.ts";
export { ApiError, hasStatus } from "../model/errors.ts";
export type { Link, Side } from "../model/link.ts";
export type { Logger } from "../model/logger.ts";
export { LABEL } from "../model/marks.ts";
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
} from "../model/objects.ts";
export { isFinished, isReady, isTerminating } from "../model/pod-state.ts";
export type * from "./contract.ts";
export { defineFunction } from "./define-function.ts";
export { isLent } from "./is-lent.ts";
export { tell } from "./tell.ts";
export { untilWatched } from "./until-watched.ts";
