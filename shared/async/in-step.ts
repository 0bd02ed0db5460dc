/**
 * The wait until a loop's next turn. Loops that are in step wake together, and waking is most of what an idle
 * process spends. A turn comes after a half to one and a half periods, and after one once the loop has caught the beat.
 */
export function inStep(periodMs: number): number {
  return Math.ceil(1.5 * periodMs - ((performance.now() + periodMs / 2) % periodMs));
}
