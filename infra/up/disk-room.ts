import { randomBytes } from "node:crypto";
import { rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const TRIAL_BYTES = 256 * 1024;

/** A folder whose file system cannot be queried counts as full. */
export function freeBytes(folder: string): number {
  try {
    const { bavail, bsize } = statfsSync(folder);
    return bavail * bsize;
  } catch {
    return 0;
  }
}

/** Whether the disk has this much free, and really takes a write: a quota does not show in its free space. */
export function hasRoom(folder: string, bytes: number): boolean {
  if (freeBytes(folder) < bytes) return false;
  const file = join(folder, `trial-${process.pid}`);
  try {
    writeFileSync(file, randomBytes(TRIAL_BYTES));
    return true;
  } catch {
    return false;
  } finally {
    rmSync(file, { force: true });
  }
}
