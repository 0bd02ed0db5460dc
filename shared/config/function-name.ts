import { basename, parse } from "node:path";

/** A function is named after its module's file, or after the folder if that file is `mod` or `index`. */
export function functionNameOf(modulePath: string): string {
  const { dir, name } = parse(modulePath);
  return name === "mod" || name === "index" ? basename(dir) : name;
}
