/** A Corefile asks for the name of each of its namespaces in turn, and may have 2,500. */
const MOST_KEPT = 5000;

/** A pure function of a text that is asked the same few questions for every event, and answers each once. */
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
