// A summary of any number of entries in under 800 characters, for a pod whose annotations leave no room to list them.
// It is a stored format: `<digest of the entries>:<a checksum of the keys in each bucket>`.

import type { Labels } from "podferry/k8s";
import { digest } from "podferry/policy";

const BUCKETS = 128;
const SUM_DIGITS = 6;

export function summaryOf(entries: Labels): string {
  const sums = bucketsOf(Object.keys(entries)).map((bucket) => sumOf(bucket).toString(16).padStart(SUM_DIGITS, "0"));
  return `${digestOf(entries)}:${sums.join("")}`;
}

export function valuesMatch(summary: string, entries: Labels): boolean {
  return summary.startsWith(`${digestOf(entries)}:`);
}

/**
 * Those of `keys` that the summary was made of. A checksum is an exclusive or, so it can identify one extra key in a
 * bucket. If a bucket has several extra keys, none of its keys is returned, so that a key of the host's is never
 * mistaken for podferry's.
 */
export function summarisedKeys(summary: string, keys: string[]): Set<string> {
  const sums = summary.slice(summary.indexOf(":") + 1);
  const found = bucketsOf(keys).flatMap((bucket, index) => {
    const stored = Number.parseInt(sums.slice(index * SUM_DIGITS, (index + 1) * SUM_DIGITS), 16);
    const difference = sumOf(bucket) ^ stored;
    const isExplained = difference === 0 || bucket.some(({ hash }) => hash === difference);
    return isExplained ? bucket.filter(({ hash }) => hash !== difference) : [];
  });
  return new Set(found.map(({ key }) => key));
}

type Bucket = { key: string; hash: number }[];

function bucketsOf(keys: string[]): Bucket[] {
  const buckets = Array.from({ length: BUCKETS }, (): Bucket => []);
  for (const key of keys) {
    const hex = digest(key, 2 + SUM_DIGITS);
    buckets[Number.parseInt(hex.slice(0, 2), 16) % BUCKETS]?.push({ key, hash: Number.parseInt(hex.slice(2), 16) });
  }
  return buckets;
}

function sumOf(bucket: Bucket): number {
  return bucket.reduce((sum, { hash }) => sum ^ hash, 0);
}

function digestOf(entries: Labels): string {
  const lines = Object.entries(entries).map((entry) => JSON.stringify(entry));
  return digest(lines.sort().join(), 16);
}
