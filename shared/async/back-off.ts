/** The delay after a number of failed attempts. It doubles up to a ceiling, with jitter so that retries spread out. */
export function backOff(attempts: number, firstMs: number, ceilingMs: number): number {
  const delay = Math.min(firstMs * 2 ** (attempts - 1), ceilingMs);
  return Math.ceil(delay * (0.8 + 0.2 * Math.random()));
}
