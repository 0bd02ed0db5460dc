// Why a tenant pod is held up.
import { noteKind } from "./notes.ts";
import type { KubeObject } from "./objects.ts";

/** From pod-forward and token-issue: why a tenant pod is held up. */
export interface PodVerdict extends KubeObject {
  tenantUid: string;
  reason: string;
  message: string;
  /** When this reason first held. */
  since: string;
  /** The host has given up on the pod, which must fail. */
  final?: true;
}
export const POD_VERDICT = noteKind<PodVerdict>("PodVerdict");

/** Every `status.reason` that podferry gives a pod. */
export const REASON = {
  notForwarded: "NotForwarded",
  nodeNotLent: "NodeNotLent",
  volumeNotAllowed: "VolumeNotAllowed",
  claimNotAllowed: "ResourceClaimNotAllowed",
  invalidPatch: "InvalidPatch",
  tooLarge: "TooLarge",
  missingReference: "MissingReference",
  notOurs: "HostObjectInTheWay",
  hostRefused: "HostRefused",
  changeRefused: "HostRefusedChange",
  unschedulable: "HostUnschedulable",
  gated: "HostSchedulingGated",
  nameInUse: "PreviousPodStopping",
  noToken: "HostRefusedToken",
} as const;
