// The licence texts of a bundle's libraries. It is JavaScript because podferry's own build uses it too.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const NOTICES_FILE = "THIRD_PARTY_NOTICES.txt";
export const CHUNK_NOTICES_FILE = "notices.json";

const PACKAGE_FOLDER = /node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/g;
const LEGAL_FILE = /^((un)?licen[cs]e|copying|notice|copyrightnotice)\b(?!.*\.[cm]?[jt]s$)/i;

export function bundledFiles(outputs) {
  const inputs = outputs.flatMap((output) => Object.entries(output.inputs));
  return inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0).map(([file]) => file);
}

export function noticesOf(files) {
  const folders = new Set(files.flatMap((file) => packageFolder(file) ?? []));
  return [...folders].map(noticeOf);
}

export function noticesText(notices) {
  const sections = ["These libraries are bundled, each under its own licence.", ...[...new Set(notices)].sort()];
  return `${sections.join(`\n\n${"=".repeat(80)}\n`)}\n`;
}

/** The innermost installed package that holds the file. */
function packageFolder(file) {
  const folders = [...file.matchAll(PACKAGE_FOLDER)].map((match) => file.slice(0, match.index + match[0].length));
  return folders.findLast((folder) => existsSync(join(folder, "package.json")));
}

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LEGAL_FILE.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), "utf8").trim());
  if (texts.length === 0)
    texts.push(`The package has no licence file. Its author: ${author?.name ?? author ?? "unnamed"}`);
  return [`${name}@${version} (${license?.type ?? license ?? "no licence declared"})`, ...texts].join("\n\n");
}
