import { formatDuration } from "../../../shared/k8s/mod.ts";

const MOST_NAMED = 5;

/** `1 pod`, `1,200 pods` */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

export function firstFew(names: string[]): string {
  return [...names.slice(0, MOST_NAMED), ...(names.length > MOST_NAMED ? ["…"] : [])].join(", ");
}

/** A duration with no more digits than a reader needs: `35ms`, `1.2s`, `4m10s`, `2d3h`. */
export function roughly(milliseconds: number): string {
  const step = roundingStep(Math.abs(milliseconds));
  return formatDuration(Math.round(milliseconds / step) * step);
}

function roundingStep(milliseconds: number): number {
  if (milliseconds < 1000) return 1;
  if (milliseconds < 10_000) return 100;
  if (milliseconds < 3_600_000) return 1000;
  if (milliseconds < 86_400_000) return 60_000;
  return 3_600_000;
}

export function mebibytes(bytes: number): string {
  return `${Number((bytes / 2 ** 20).toFixed(1)).toLocaleString("en")} MiB`;
}
