import { isMapping } from "./json-tree.ts";
import type { Pod } from "./objects.ts";

/** `[]` is a list of mappings, each with the fields in it. */
type Shape = "text" | [Fields] | Fields;
interface Fields {
  [field: string]: Shape;
}

const NAMED: Fields = { name: "text" };
const SOURCE: Fields = { configMap: NAMED, downwardAPI: { items: [{}] }, secret: { ...NAMED, secretName: "text" } };
const CONTAINER: Fields = {
  env: [{ valueFrom: { configMapKeyRef: NAMED, secretKeyRef: NAMED } }],
  envFrom: [{ configMapRef: NAMED, secretRef: NAMED }],
};

/** The fields of a pod that podferry itself reads. The host's API server validates the rest. */
const POD_SHAPE: Fields = {
  metadata: { labels: {}, annotations: {} },
  spec: {
    containers: [CONTAINER],
    initContainers: [CONTAINER],
    ephemeralContainers: [CONTAINER],
    volumes: [{ ...SOURCE, projected: { sources: [SOURCE] } }],
    hostAliases: [{}],
    imagePullSecrets: [NAMED],
    resourceClaims: [{}],
    tolerations: [{}],
  },
};

/**
 * Throws if a patch has turned the pod into something that is no longer a pod. No API server has validated the result
 * yet.
 */
export function checkPodShape(pod: Pod): Pod {
  check(pod, POD_SHAPE, []);
  if (!pod.spec?.containers?.length) throw new Error("it leaves the pod with no container");
  return pod;
}

function check(value: unknown, shape: Shape, path: string[]): void {
  if (value === undefined) return;
  const mustBe = (what: string): Error => new Error(`${path.join(".")} must be ${what}`);
  if (shape === "text") {
    if (typeof value !== "string") throw mustBe("text");
  } else if (Array.isArray(shape)) {
    if (!Array.isArray(value) || !value.every(isMapping)) throw mustBe("a list of mappings");
    for (const element of value) check(element, shape[0], path);
  } else {
    if (!isMapping(value)) throw mustBe("a mapping");
    for (const [field, inner] of Object.entries(shape)) check(value[field], inner, [...path, field]);
  }
}
