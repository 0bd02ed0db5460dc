import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

/** Every program of that name on PATH and then in `moreFolders`, in order. */
export function onPath(name: string, moreFolders: string[] = []): string[] {
  const folders = [...(process.env.PATH ?? "").split(delimiter).filter(Boolean), ...moreFolders];
  return [...new Set(folders.map((folder) => resolve(folder, name)))].filter(isProgram);
}

export function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
