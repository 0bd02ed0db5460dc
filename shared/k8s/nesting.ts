/** This is far deeper than any real object, and far short of overflowing the stack of code that walks one. */
const DEEPEST = 500;

/** Why parsed JSON from outside is too deep to work with; nothing if it is not. */
export function nestingProblem(value: unknown): string | undefined {
  return isDeeperThan(DEEPEST, value) ? `it is nested more than ${DEEPEST} levels deep` : undefined;
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => isDeeperThan(levels - 1, child));
}
