import { hash } from "node:crypto";

/** The first `length` hexadecimal digits of the text's SHA-256. Stored names are made of these. */
export function digest(text: string, length: number): string {
  return hash("sha256", text).slice(0, length);
}
