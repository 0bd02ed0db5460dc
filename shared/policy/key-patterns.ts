// Patterns for the keys of labels and annotations, in which `*` stands for any text.

/** Returns the pattern, or throws if no key could match it. */
export function checkKeyPattern(pattern: string): string {
  if (/^[-\w.*]+(\/[-\w.*]+)?$/.test(pattern) && pattern.length <= 317) return pattern;
  throw new Error(
    `${JSON.stringify(pattern)} is not a pattern for keys: expected a key such as example.com/rack, with * for any text`,
  );
}

export function matchesAnyPattern(patterns: string[] | undefined, key: string): boolean {
  return patterns?.some((pattern) => matchesPattern(pattern, key)) ?? false;
}

/** It never backtracks, since the key may be a tenant's. */
function matchesPattern(pattern: string, key: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return key === pattern;
  if (!key.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    const found = key.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return key.length - last.length >= position && key.endsWith(last);
}
