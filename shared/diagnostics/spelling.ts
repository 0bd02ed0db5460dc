import { closest, distance } from "fastest-levenshtein";

/** Names a word that is not one of `known`, and the one that was probably meant, or else all of them. */
export function unknownWord(noun: string, word: string, known: readonly string[]): string {
  const problem = `unknown ${noun} ${JSON.stringify(word)}`;
  if (known.length === 0) return problem;
  const meant = nearest(word, known);
  return meant ? `${problem}; did you mean "${meant}"?` : `${problem}; expected one of ${known.join(", ")}`;
}

function nearest(word: string, known: readonly string[]): string | undefined {
  const typed = word.toLowerCase();
  const candidates = known.map((candidate) => candidate.toLowerCase());
  // Swapped letters are the commonest slip, and edit distance counts them double.
  const letters = (text: string) => [...text].sort().join("");
  const best = candidates.find((candidate) => letters(candidate) === letters(typed)) ?? closest(typed, candidates);
  const isNear = distance(typed, best) <= Math.max(2, typed.length / 3);
  return isNear ? known[candidates.indexOf(best)] : undefined;
}
