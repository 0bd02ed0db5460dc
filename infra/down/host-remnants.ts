import type { KubeClient } from "../../shared/kube/mod.ts";
import {
  ANNOTATION,
  hasStatus,
  type Kind,
  type KubeObject,
  LABEL,
  NAMESPACE,
  ownerOf,
  POD,
  POD_SECURITY_LABEL,
} from "../../shared/model/mod.ts";
import { counted } from "../terminal/mod.ts";
import { deletableKinds } from "./deletable-kinds.ts";
import type { Remnant } from "./remnant.ts";

/** Others put the tenant's label on these: the host's owner on nodes, and Kubernetes on a Service's endpoints. */
const NOT_SOUGHT = ["Namespace", "Node", "Endpoints", "EndpointSlice"];

/** A tenant's host namespaces, what podferry put in the prepared ones, and what its functions made outside any. */
export async function hostRemnants(
  cluster: KubeClient,
  tenant: string,
  warn: (line: string) => void,
): Promise<Remnant[]> {
  const labelled = (kind: Kind): Promise<KubeObject[]> =>
    cluster.list(kind, { labelSelector: `${LABEL.tenant}=${tenant}`, metadataOnly: true });
  const namespaces = (await labelled(NAMESPACE)).filter(ownerOf);
  const made = namespaces.filter(({ metadata }) => metadata.annotations?.[ANNOTATION.made]);
  const prepared = namespaces.filter((namespace) => !made.includes(namespace));

  const loose: KubeObject[] = [];
  let forbidden = 0;
  for (const { kind, namespaced } of await deletableKinds(cluster, warn)) {
    if (NOT_SOUGHT.includes(kind.kind) || (namespaced && prepared.length === 0)) continue;
    try {
      const isLoose = (object: KubeObject) => ownerOf(object) && prepared.some((each) => holds(each, object));
      loose.push(...(await labelled(kind)).filter((object) => !namespaced || isLoose(object)));
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      forbidden++;
    }
  }
  if (forbidden > 0) {
    warn(`These credentials may not list ${counted(forbidden, "kind")} in ${cluster.name}, which no built-in writes.`);
  }

  const pods = await labelled(POD);
  const podsIn = (namespace: KubeObject): string => counted(pods.filter((pod) => holds(namespace, pod)).length, "pod");
  return [
    ...made.map((object) => ({ cluster, object, note: `with all that is in it: ${podsIn(object)}` })),
    ...loose.map((object) => ({ cluster, object })),
    ...prepared.flatMap((object) => {
      const release = releaseOf(object);
      return release ? [{ cluster, object, release, note: "prepared: it stays, and loses podferry's marks" }] : [];
    }),
  ];
}

function holds(namespace: KubeObject, object: KubeObject): boolean {
  return namespace.metadata.name === object.metadata.namespace;
}

/** The owner's two labels stay, so that a later tenant of that name can use it. So does a level that the owner chose. */
function releaseOf({ metadata: { uid, labels = {}, annotations = {} } }: KubeObject): object | undefined {
  const given = annotations[ANNOTATION.security];
  if (!given && !annotations[ANNOTATION.peerId]) return undefined;
  return {
    metadata: {
      uid,
      annotations: { [ANNOTATION.peerId]: null, [ANNOTATION.security]: null },
      labels: given && given === labels[POD_SECURITY_LABEL] ? { [POD_SECURITY_LABEL]: null } : {},
    },
  };
}
