import { ApiError, isLent, LABEL, type LinkContext, lentPriorities, NODE, type Node, type Pod } from "podferry";
import {
  CONTROL_PLANE_LABELS,
  controlledBy,
  isLentWithoutWorkers,
  LEAST_PLACEHOLDER_PRIORITY,
  mapsPriority,
  type NodeRequest,
  priorityClassFor,
} from "podferry/policy";
import { type Design, placeholderFor } from "./placeholder.ts";

/** The placeholder as it is to be created now. Unset while the classes that the link lends are not known. */
export async function newPlaceholder(
  request: NodeRequest,
  design: Design,
  context: LinkContext,
): Promise<Pod | undefined> {
  const { link, target } = context;
  const lent = mapsPriority(link) ? await lentPriorities(context) : [];
  if (!lent) return undefined;
  // The lowest class that an autoscaler heeds. A higher one would preempt other tenants' pods, and call for no node.
  const heeded = lent.filter(({ value }) => value !== undefined && value >= LEAST_PLACEHOLDER_PRIORITY);
  const priorityClassName = priorityClassFor(LEAST_PLACEHOLDER_PRIORITY, heeded)?.name;
  const [hostNamespace, shunned] = await Promise.all([
    target.namespace(request.metadata.namespace ?? ""),
    shunnedLabels(context),
  ]);
  const pod = placeholderFor(request, design, shunned);
  return {
    ...pod,
    metadata: { ...pod.metadata, ...controlledBy(hostNamespace, link.tenant) },
    spec: { ...pod.spec, priorityClassName },
  };
}

/**
 * No link lends a host's own mirrors, and one with no selector does not lend the control plane. A placeholder says so
 * only on a host that has such nodes, since some releases of Karpenter ignore a pod that names a node's role.
 */
async function shunnedLabels({ link, host }: LinkContext): Promise<string[]> {
  const isControlPlane = (node: Node): boolean => isLentWithoutWorkers(link, node);
  const [mirrors, controlPlane] = await Promise.all([
    host.list(NODE, { labelSelector: LABEL.host, from: "live", limit: 1 }),
    link.nodes.selector ? [] : host.list(NODE, { where: isControlPlane }),
  ]);
  const [first] = controlPlane;
  const withheld = first && !(await isLent(first, link, host)) ? controlPlane : [];
  const isInUse = (key: string): boolean =>
    [...mirrors, ...withheld].some(({ metadata }) => metadata.labels?.[key] !== undefined);
  return [LABEL.host, ...CONTROL_PLANE_LABELS].filter(isInUse);
}

/** How an API server refuses a pod that has a LimitRange's default limit below its request, or no limit that a quota needs. */
const LACKS_LIMITS = /must be less than or equal to \S+ limit|must specify \S*limits\.|No limit is specified/;

/** A placeholder has limits on CPU and memory only where the host's owner requires them. */
export async function createPlaceholder(pod: Pod, { target }: LinkContext): Promise<void> {
  try {
    await target.create(pod);
  } catch (error) {
    if (!(error instanceof ApiError) || !LACKS_LIMITS.test(error.message)) throw error;
    const containers = pod.spec.containers.map(({ resources, ...container }) => ({
      ...container,
      resources: { ...resources, limits: resources?.requests },
    }));
    await target.create({ ...pod, spec: { ...pod.spec, containers } });
  }
}
