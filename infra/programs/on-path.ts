import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

/** Every program of that name on PATH and then in `moreFolders`, in order. */
export function onPath(name: string, moreFolders: string[] = []): string[] {
  const folders = [...(process.env.PATH ?? "").split(delimiter).filter(Boolean), ...moreFolders];
  const files = folders.map((folder) => resolve(folder, name)).filter(isProgram);
  // Many systems link /bin to /usr/bin.
  return files.filter((file) => file === files.find((first) => realpathSync(first) === realpathSync(file)));
}

export function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
