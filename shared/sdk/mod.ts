export { type CloudEvent, isDeletion } from "../model/cloud-event.ts";
export type { Link, Side } from "../model/link.ts";
export type { AnyObject, Kind, KubeObject, ObjectName } from "../model/objects.ts";
export type * from "./contract.ts";
export { defineFunction } from "./define-function.ts";
export { isLent } from "./is-lent.ts";
