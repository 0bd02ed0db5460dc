const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1, us: 1e-3, µs: 1e-3, μs: 1e-3, ns: 1e-6 };
const TERM = /(\d+(?:\.\d*)?|\.\d+)(ms|[u\u00b5\u03bcn]s|[dhms])/gy;
/** Go's limit, and so NATS's: 2^63 nanoseconds. */
const LONGEST_MS = 2 ** 63 / 1e6;

/** Milliseconds, from Go's syntax (`90s`, `1h30m`, `1.5h`) with `d` for 24 hours. */
export function parseDuration(text: string): number {
  const unsigned = text.replace(/^[+-]/, "");
  if (unsigned === "0") return 0;

  let total = 0;
  let length = 0;
  for (const [term, count, unit] of unsigned.matchAll(TERM)) {
    total += Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS];
    length += term.length;
  }
  if (length === 0 || length < unsigned.length) {
    throw new Error(
      `${JSON.stringify(text)} is not a duration: expected numbers with units (ms, s, m, h, d), such as 90s or 1h30m`,
    );
  }
  if (total > LONGEST_MS) throw new Error(`"${text}" is too long: a duration is at most 292 years`);
  // Fifteen digits shed the error of binary fractions, by which 1.1h is 3960000.0000000005.
  const ms = Number(total.toPrecision(15));
  return text.startsWith("-") ? 0 - ms : ms;
}

/** To the nearest millisecond, in the form that `parseDuration` reads: `250ms`, `1.5s`, `2m`, `1d12h`. */
export function formatDuration(ms: number): string {
  let rest = Math.round(Math.abs(ms));
  if (rest === 0) return "0s";
  let text = ms < 0 ? "-" : "";
  if (rest < 1000) return `${text}${rest}ms`;
  for (const unit of ["d", "h", "m"] as const) {
    if (rest >= UNIT_MS[unit]) text += `${Math.floor(rest / UNIT_MS[unit])}${unit}`;
    rest %= UNIT_MS[unit];
  }
  return rest > 0 ? `${text}${rest / 1000}s` : text;
}
