// Imports point one way, infra → functions → shared, and nothing that a function can import opens a connection.
import { posix } from "node:path";

const PURE = ["sdk", "policy", "protocol", "k8s", "diagnostics"].map((folder) => `shared/${folder}/`);
const PACKAGE = ["podferry", "podferry/k8s", "podferry/policy"];
const CONNECTS =
  /^(node:)?(net|tls|dgram|dns|https?|http2|child_process)(\/|$)|^(nats|ws|undici|@nats-io|@kubernetes)(\/|$)/;
const STATEMENT =
  /^(?:import|export)\s+(type\s)?(?:[^;"'=]*?\bfrom\s+)?["']([^"']+)["']|\b(?:import|require)\(\s*["']([^"']+)["']/gm;

/** One line for each import in `source` that a file at `file`, from the repository's top, may not have. */
export function brokenRules(file, source) {
  return [...source.matchAll(STATEMENT)].flatMap((match) => {
    const [, typeOnly, specifier = match[3]] = match;
    const rule = specifier.startsWith(".")
      ? brokenByFile(file, posix.join(posix.dirname(file), specifier))
      : brokenByPackage(file, specifier, Boolean(typeOnly));
    const line = source.slice(0, match.index).split("\n").length;
    return rule ? [`${file}:${line} imports ${specifier}, but ${rule}`] : [];
  });
}

function brokenByFile(file, target) {
  const only = (who, ...folders) =>
    folders.some((folder) => target.startsWith(folder)) ? undefined : `${who} imports only from ${folders.join(", ")}`;
  if (isPure(file)) return only("the functions' API", ...PURE);
  if (file.startsWith("shared/")) return /^(infra|functions|test)\//.test(target) && "shared/ is the lowest layer";
  if (file.startsWith("functions/")) return only("a function", /^functions\/([^/]+\/)?/.exec(file)[0]);
  return target.startsWith("test/") && "the program does not depend on its tests";
}

function brokenByPackage(file, name, typeOnly) {
  if (file.startsWith("functions/")) {
    return !PACKAGE.includes(name) && `a function imports only from its own folder, ${PACKAGE.join(", ")}`;
  }
  const onlyKubernetesTypes = typeOnly && name.startsWith("@kubernetes/");
  return (
    isPure(file) && CONNECTS.test(name) && !onlyKubernetesTypes && "the functions' API holds no NATS and no socket"
  );
}

function isPure(file) {
  return PURE.some((folder) => file.startsWith(folder));
}
