import { basename, parse } from "node:path";

/** A module is named after its file, or after its folder where the file is only the folder's door. */
export function functionNameOf(modulePath: string): string {
  const { dir, name } = parse(modulePath);
  return name === "mod" || name === "index" ? basename(dir) : name;
}
