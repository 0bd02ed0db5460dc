// Why a tenant pod is held up.

import type { ContainerStatus, KubeObject } from "../k8s/mod.ts";
import { virtualKind } from "./virtual-objects.ts";

/** From pod-forward and token-issue: why a tenant pod is held up. */
export interface PodVerdict extends KubeObject {
  tenantUid: string;
  reason: string;
  message: string;
  /** When this reason first held. */
  since: string;
  /** The host has given up on the pod, which must fail. */
  final?: true;
  refusedContainers?: RefusedContainer[];
}

/** An ephemeral container that the host does not take. */
export interface RefusedContainer {
  name: string;
  message: string;
  at: string;
}
export const POD_VERDICT = virtualKind<PodVerdict>("PodVerdict");

/** Every `status.reason` that podferry gives a pod. */
export const REASON = {
  notForwarded: "NotForwarded",
  nodeNotLent: "NodeNotLent",
  volumeNotAllowed: "VolumeNotAllowed",
  claimNotAllowed: "ResourceClaimNotAllowed",
  invalidPatch: "InvalidPatch",
  tooLarge: "TooLarge",
  missingReference: "MissingReference",
  waitingForCopy: "WaitingForCopy",
  waitingForDns: "WaitingForDns",
  noPriorityClass: "HostLacksPriorityClass",
  waitingForQuota: "WaitingForQuota",
  quotaExceeded: "TenantQuotaExceeded",
  waitingForPolicies: "WaitingForPolicies",
  labelDropped: "SelectedLabelDropped",
  hostNetwork: "HostNetworkNotIsolated",
  notOurs: "HostObjectInTheWay",
  hostRefused: "HostRefused",
  changeRefused: "HostRefusedChange",
  unschedulable: "HostUnschedulable",
  gated: "HostSchedulingGated",
  nameInUse: "PreviousPodStopping",
  noToken: "HostRefusedToken",
  fieldNotSupported: "HostLacksField",
  nodeDrained: "HostNodeDrained",
  volumeNotOnHost: "VolumeNotOnHost",
  volumeLost: "VolumeLost",
} as const;

/** Whether podferry gave an ephemeral container this status, because the host refused it. */
export function isRefusedContainer({ state }: ContainerStatus): boolean {
  return (state?.waiting ?? state?.terminated)?.reason === REASON.changeRefused;
}

const MOST_MESSAGE_LENGTH = 1024;

/** A message may quote any amount of a tenant's text. The end is kept too, since an API server's has the cause there. */
export function boundedMessage(message: string): string {
  if (message.length <= MOST_MESSAGE_LENGTH) return message;
  // No half of a surrogate pair is left at a cut.
  const start = message.slice(0, MOST_MESSAGE_LENGTH - 303).replace(/[\ud800-\udbff]$/, "");
  return `${start} … ${message.slice(-300).replace(/^[\udc00-\udfff]/, "")}`;
}

/**
 * Something that policy does not allow, told to the object's owner under a stable reason.
 *
 * @example
 * throw new Refusal("TooManyReplicas", "a Widget may have 3 replicas at most: lower spec.replicas");
 */
export class Refusal extends Error {
  readonly reason: string;

  constructor(reason: string, message: string) {
    super(message);
    this.reason = reason;
  }
}
