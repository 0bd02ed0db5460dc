import { formatDuration } from "../../../shared/k8s/mod.ts";

/** `1 pod`, `1,200 pods` */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A duration with no more digits than a reader needs: `35ms`, `1.2s`, `4m10s`, `2d3h`. */
export function roughly(milliseconds: number): string {
  const size = Math.abs(milliseconds);
  const step = size < 1000 ? 1 : size < 10_000 ? 100 : size < 3_600_000 ? 1000 : size < 86_400_000 ? 60_000 : 3_600_000;
  return formatDuration(Math.round(milliseconds / step) * step);
}

export function mebibytes(bytes: number): string {
  return `${Number((bytes / 2 ** 20).toFixed(1)).toLocaleString("en")} MiB`;
}
