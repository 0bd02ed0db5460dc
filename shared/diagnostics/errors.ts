/** Wrong usage or config. The message names the cause and the fix, and the program exits with 2. */
export class UsageError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
