// Imports point one way, infra → functions → shared, and nothing that a function can import opens a connection.
import { posix } from "node:path";
import { importsOf } from "./imports-of.mjs";

/** Each of these imports only from itself and from those before it. */
const PURE = ["diagnostics", "k8s", "protocol", "policy", "sdk", "routing"].map((folder) => `shared/${folder}/`);
const PACKAGE = ["podferry", "podferry/k8s", "podferry/policy"];
const CONNECTS =
  /^(node:)?(net|tls|dgram|dns|https?|http2|child_process)(\/|$)|^(nats|ws|undici|@nats-io|@kubernetes)(\/|$)/;

/** One line for each import in `source` that a file at `file`, from the repository's top, may not have. */
export function brokenRules(file, source) {
  return importsOf(file, source).flatMap(({ specifier, line, isTypeOnly }) => {
    const rule = specifier.startsWith(".")
      ? brokenByFile(file, posix.join(posix.dirname(file), specifier), isTypeOnly)
      : brokenByPackage(file, specifier, isTypeOnly);
    return rule ? [`${file}:${line} imports ${specifier}, but ${rule}`] : [];
  });
}

function brokenByFile(file, target, isTypeOnly) {
  const only = (who, ...folders) =>
    folders.some((folder) => target.startsWith(folder)) ? undefined : `${who} imports only from ${folders.join(", ")}`;
  if (isTypeOnly && file.startsWith("shared/routing/") && target.startsWith("shared/config/")) return undefined;
  const rank = PURE.findIndex((folder) => file.startsWith(folder));
  if (rank >= 0) return only(PURE[rank], ...PURE.slice(0, rank + 1));
  if (file.startsWith("shared/")) return /^(infra|functions|test)\//.test(target) && "shared/ is the lowest layer";
  if (file.startsWith("functions/")) return only("a function", /^functions\/([^/]+\/)?/.exec(file)[0]);
  return target.startsWith("test/") && "the program does not depend on its tests";
}

function brokenByPackage(file, name, isTypeOnly) {
  if (file.startsWith("functions/")) {
    return !PACKAGE.includes(name) && `a function imports only from its own folder, ${PACKAGE.join(", ")}`;
  }
  if (!PURE.some((folder) => file.startsWith(folder))) return undefined;
  // The package's own name would be a way round the order.
  if (/^podferry(\/|$)/.test(name)) return "a pure folder imports the others by their paths";
  const isKubernetesType = isTypeOnly && name.startsWith("@kubernetes/");
  return CONNECTS.test(name) && !isKubernetesType && "a pure folder holds no NATS and no socket";
}
