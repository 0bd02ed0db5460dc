import { UsageError } from "../../../shared/diagnostics/mod.ts";
import { parseDuration } from "../../../shared/k8s/mod.ts";

export const PERIOD_OPTIONS = {
  since: { type: "string", value: "TIME", help: "From this long ago (10m), or from this RFC 3339 time" },
  until: { type: "string", value: "TIME", help: "Up to this long ago, or up to this time" },
} as const;

export interface Period {
  since?: Date;
  until?: Date;
}

const RFC_3339 = /^(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i;

export function periodFrom(flags: { since?: string; until?: string }, now = Date.now()): Period {
  const since = parseTimeFlag("since", flags.since, now);
  const until = parseTimeFlag("until", flags.until, now);
  if (since && until && since > until) throw new UsageError("--since is later than --until: swap them");
  return { since, until };
}

function parseTimeFlag(flag: string, text: string | undefined, now: number): Date | undefined {
  if (text === undefined) return undefined;
  const time = RFC_3339.test(text) ? parseTime(text) : now - parseAge(text);
  // NATS counts nanoseconds from 1970.
  if (!Number.isNaN(time)) return new Date(Math.max(0, time));
  throw new UsageError(
    `--${flag} is ${JSON.stringify(text)}: expected a duration such as 10m or 1h30m, ` +
      "or an RFC 3339 time with its zone, such as 2026-03-01T03:00:00Z",
  );
}

/** `Date.parse` takes the 30th of February for a day in March. */
function parseTime(text: string): number {
  const day = text.slice(0, 10);
  return new Date(day).toJSON()?.startsWith(day) ? Date.parse(`${day}T${text.slice(11).toUpperCase()}`) : Number.NaN;
}

/** `journalctl` and others write "ten minutes ago" as `-10m`. */
function parseAge(text: string): number {
  try {
    return Math.abs(parseDuration(text));
  } catch {
    return Number.NaN;
  }
}
