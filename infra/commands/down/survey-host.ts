import {
  ENDPOINT_SLICE,
  type Kind,
  type KubeObject,
  NAMESPACE,
  POD,
  SERVICE,
  SLICE_MANAGER,
  VOLUME_CLAIM,
} from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import {
  isBalancer,
  isSystemNamespace,
  OUR_SLICE_MANAGER,
  ownerOf,
  systemNamespace,
} from "../../../shared/policy/mod.ts";
import { ANNOTATION, LABEL } from "../../../shared/protocol/mod.ts";
import { findLabelled, type ServedKind, unlessForbidden } from "../inspect/mod.ts";
import { search } from "./search.ts";

/** Others put the tenant's label on these: the host's owner on nodes, and Kubernetes on a Service's endpoints. */
const NOT_SOUGHT = ["Namespace", "Node", "Endpoints", "EndpointSlice"];

export interface HostNamespace {
  object: KubeObject;
  /** Whether podferry created the namespace. If not, the host's owner prepared it. */
  isMade: boolean;
  /** All the volume claims in the namespace, whoever made them. Unset if the credentials may not list them. */
  claims?: KubeObject[];
  podCount: number;
}

export interface HostSurvey {
  namespaces: HostNamespace[];
  /** podferry's EndpointSlices and load balancers, which lead traffic across the host's border. */
  entrances: KubeObject[];
  /** Every other object with the tenant's labels, whether it is in those namespaces or cluster-scoped. */
  labelled: KubeObject[];
}

/** What a host holds for a tenant. */
export async function surveyHost(
  cluster: KubeClient,
  tenant: string,
  warn: (line: string) => void,
): Promise<HostSurvey> {
  const labelSelector = `${LABEL.tenant}=${tenant}`;
  const listLabelled = (kind: Kind): Promise<KubeObject[]> => cluster.list(kind, { labelSelector, metadataOnly: true });
  const pods = await listLabelled(POD);
  const namespaces: HostNamespace[] = [];
  for (const object of (await listLabelled(NAMESPACE)).filter((each) => ownerOf(each) || isSystemNamespace(each))) {
    const { name: namespace, annotations } = object.metadata;
    namespaces.push({
      object,
      isMade: Boolean(annotations?.[ANNOTATION.made]),
      claims: await unlessForbidden(cluster.list(VOLUME_CLAIM, { namespace, metadataOnly: true })),
      podCount: pods.filter(({ metadata }) => metadata.namespace === namespace).length,
    });
  }

  // Namespaced objects need not be listed if every namespace is sure to be deleted with all that is in it.
  const looksInside = namespaces.some(({ isMade, claims }) => !isMade || claims?.length !== 0);
  const isSought = ({ kind, namespaced }: ServedKind): boolean =>
    !NOT_SOUGHT.includes(kind.kind) && (looksInside || !namespaced);
  const found = await search(cluster, (options) => findLabelled(cluster, labelSelector, isSought, options), warn);
  const ownSlices = { labelSelector: `${labelSelector},${SLICE_MANAGER}=${OUR_SLICE_MANAGER}`, metadataOnly: true };
  const [slices = [], services = []] = await Promise.all([
    // Credentials that may not list slices are those of a link that has made none.
    unlessForbidden(cluster.list(ENDPOINT_SLICE, ownSlices)),
    unlessForbidden(cluster.list(SERVICE, { labelSelector })),
  ]);
  const isTenants = (object: KubeObject): boolean =>
    [undefined, systemNamespace(tenant)].includes(object.metadata.namespace) || ownerOf(object) !== undefined;
  const entrances = [...slices, ...services.filter(isBalancer)].filter(isTenants);
  const uids = new Set(entrances.map(({ metadata }) => metadata.uid));
  const labelled = found.filter((object) => isTenants(object) && !uids.has(object.metadata.uid));
  return { namespaces, labelled, entrances };
}
