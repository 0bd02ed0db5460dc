// The package's .d.ts files. They import no package, so that a user's compiler loads only the models that they name.
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { promisify } from "node:util";
import { importsOf } from "./imports-of.mjs";

const ENTRIES = ["shared/sdk/mod.d.ts", "shared/sdk/k8s.d.ts", "shared/sdk/policy.d.ts", "shared/testing/mod.d.ts"];
const CLIENT = "@kubernetes/client-node";

/** Returns `{ path, text }` for each file under `folder`. */
export async function declarations(root, folder) {
  const emitted = mkdtempSync(join(tmpdir(), "podferry-types-"));
  try {
    const tsc = ["node_modules/typescript/bin/tsc", "-p", "infra/scripts/tsconfig.types.json", "--outDir", emitted];
    await promisify(execFile)(process.execPath, tsc, { cwd: root });
    const own = reachable(ENTRIES, (name) => {
      const models = posix.relative(posix.dirname(name), "kubernetes/mod.js");
      return readFileSync(join(emitted, name), "utf8").replaceAll(CLIENT, models);
    });
    const all = [...own, ...kubernetesModels(root, [...own.values()].join("\n"))];
    return all.map(([name, text]) => ({ path: join(folder, name), text }));
  } finally {
    rmSync(emitted, { recursive: true, force: true });
  }
}

/** The client's generated models that `source` names, with its licence. */
function kubernetesModels(root, source) {
  const client = join(root, "node_modules", CLIENT);
  const names = new Set(source.match(/(?<=\bk8s\.)[A-Z]\w+/g));
  const written = {
    "kubernetes/mod.d.ts": [...names].map((name) => `export * from "./gen/models/${name}.js";\n`).join(""),
    // The client's own file of this name imports its whole API.
    "kubernetes/types.d.ts": "export type IntOrString = number | string;\nexport type V1MicroTime = Date;\n",
  };
  const read = (name) => written[name] ?? readFileSync(join(client, name.replace("kubernetes", "dist")), "utf8");
  return reachable(["kubernetes/mod.d.ts"], read).set("kubernetes/LICENSE", readFileSync(`${client}/LICENSE`, "utf8"));
}

/** The entries and all that they import, by name. */
function reachable(entries, read) {
  const names = new Set(entries);
  const files = new Map();
  for (const name of names) {
    let text = read(name);
    const relativeImports = importsOf(name, text).filter(({ specifier }) => specifier.startsWith("."));
    // From the end, so that an edit moves none of those that are still to come.
    for (const { specifier, start, end } of relativeImports.reverse()) {
      const stem = specifier.replace(/\.[jt]s$/, "");
      text = `${text.slice(0, start)}"${stem}.js"${text.slice(end)}`;
      const imported = posix.join(posix.dirname(name), `${stem}.d.ts`);
      if (imported.split("/")[0] === name.split("/")[0]) names.add(imported);
    }
    files.set(name, text);
  }
  return files;
}
