// A ConfigMap or Secret that forwarded pods name → its copy on the host. The contents never touch a stream.
import { CONFIG_MAP, type ConfigMap, defineSync, SECRET, type Secret } from "podferry";
import { mergePatch } from "podferry/k8s";

type Config = ConfigMap & Secret;

export default defineSync<Config>({
  kind: [CONFIG_MAP, SECRET],
  from: "tenant",
  select: "namedByPods",
  confidential: true,
  holdsPods: true,
  // Its labels and annotations stay behind, since controllers on the host act on those.
  translate: (source) => ({ ...contentsOf(source), metadata: { labels: {}, annotations: {} } }),
  // A copy is never immutable, unless somebody on the host has made it so.
  mustRecreate: (current) => current.immutable === true,
  changes: (current, wanted) => mergePatch(contentsOf(current), contentsOf(wanted)),
});

/** All of a ConfigMap or Secret that a pod can see. */
function contentsOf({ data, binaryData, type }: Config): Pick<Config, "data" | "binaryData" | "type"> {
  return { data, binaryData, type };
}
