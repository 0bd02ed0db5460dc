/**
 * The delay until a periodic loop's next iteration, aligned to a multiple of the period. Aligned loops share one timer
 * wake-up, and wake-ups are most of the CPU that an idle process uses. The first delay is between a half and one and a
 * half periods, and later ones are about one period.
 */
export function inStep(periodMs: number): number {
  return Math.ceil(1.5 * periodMs - ((performance.now() + periodMs / 2) % periodMs));
}
