/** A Corefile asks for the name of each of its namespaces in turn, and may have 2,500. */
const MOST_KEPT = 5000;

/** Caches a pure function of a text, for one that gets the same few texts with every event. */
export function memoized<T>(compute: (text: string) => T): (text: string) => T {
  const answers = new Map<string, T>();
  return (text) => {
    let answer = answers.get(text);
    if (answer !== undefined) return answer;
    if (answers.size === MOST_KEPT) answers.clear();
    answer = compute(text);
    answers.set(text, answer);
    return answer;
  };
}
