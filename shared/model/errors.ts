/** Wrong usage or config. The message names the cause and the fix, and the program exits with 2. */
export class UsageError extends Error {}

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

/** Something that policy does not allow, told to the object's owner under a stable reason. */
export class Refusal extends Error {
  readonly reason: string;

  constructor(reason: string, message: string) {
    super(message);
    this.reason = reason;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

export function retryAfterMs(error: unknown): number {
  return (error instanceof ApiError && error.retryAfterMs) || 0;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
