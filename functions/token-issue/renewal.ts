import { LABEL, type Secret } from "podferry";
import type { Labels } from "podferry/k8s";
import type { IssuedToken } from "podferry/policy";

/** As a kubelet does, a token that lasts much longer is still renewed daily. */
const LONGEST_LIFE_SECONDS = 2 * 86_400;

/** The label that makes a Secret with these fresh tokens due at half the life of the shortest. */
export function renewalLabel(tokens: IssuedToken[], now: Date): Labels {
  const lifetime = Math.min(...tokens.map(({ lifetimeSeconds }) => lifetimeSeconds), LONGEST_LIFE_SECONDS);
  return { [LABEL.renewAt]: String(Math.floor(now.getTime() / 1000 + lifetime / 2)) };
}

/**
 * The time until the Secret's tokens must be renewed. It is zero if the Secret is due, is missing, or has a label that
 * podferry cannot have written.
 */
export function dueInMs(secret: Secret | undefined, now: Date): number {
  const left = Number(secret?.metadata.labels?.[LABEL.renewAt]) * 1000 - now.getTime();
  return left > 0 && left < LONGEST_LIFE_SECONDS * 1000 ? left : 0;
}
