// The package's .d.ts files. They import no package, because a user of podferry has none of its devDependencies.
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { promisify } from "node:util";

const ENTRIES = ["shared/sdk/mod.d.ts", "shared/sdk/k8s.d.ts", "shared/sdk/policy.d.ts", "shared/testing/mod.d.ts"];
const CLIENT = "@kubernetes/client-node";
const RELATIVE = /(?<=(?:from |import\()["'])(\.[^"']+)\.[jt]s(?=["'])/g;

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
  const [names, files] = [new Set(entries), new Map()];
  for (const name of names) {
    const text = read(name);
    files.set(name, text.replace(RELATIVE, "$1.js"));
    for (const [, path] of text.matchAll(RELATIVE)) {
      const imported = posix.join(posix.dirname(name), `${path}.d.ts`);
      if (imported.split("/")[0] === name.split("/")[0]) names.add(imported);
    }
  }
  return files;
}
