import type { Kind } from "./objects.ts";

/** A request that an API server answered with a failure. The message is the server's own. */
export class ApiError extends Error {
  readonly status: number;
  /** Kubernetes' word for it, such as `AlreadyExists`. */
  readonly reason: string;
  /** How long the server has asked to be left alone. */
  retryAfterMs?: number;

  constructor(status: number, reason: string, message: string) {
    super(message);
    this.status = status;
    this.reason = reason;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

export function retryAfterMs(error: unknown): number {
  return (error instanceof ApiError && error.retryAfterMs) || 0;
}

/** A kind that the cluster does not serve, at least for now. */
export class UnknownKindError extends Error {
  constructor(cluster: string, { apiVersion, kind }: Kind) {
    super(`cluster "${cluster}" has no kind ${kind} in ${apiVersion}: check the spelling, or install its CRD`);
  }
}
