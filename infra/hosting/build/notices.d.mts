import type { Metafile } from "esbuild";

/** The file that ships beside a bundle. */
export const NOTICES_FILE: string;
/** In dist/lib. For each file there, by its path from that folder, the notices of the libraries inside it. */
export const CHUNK_NOTICES_FILE: string;

/** The sources that have code in these outputs, relative to the build's working folder. */
export function bundledFiles(outputs: Metafile["outputs"][string][]): string[];
/** For each installed package that holds one of these files: its name, its version and its licence texts. */
export function noticesOf(files: string[]): string[];
export function noticesText(notices: string[]): string;
