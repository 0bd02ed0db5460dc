const MOST_KEPT = 1000;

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
