// A NodeRequest + the link's policy → the placeholder. Pure.
import { LABEL, type LinkConfig, messageOf, POD, type Pod, Refusal } from "podferry";
import {
  type Container,
  checkPodShape,
  isDnsLabel,
  type PodSpec,
  pickEntries,
  podRequests,
  sameJson,
  strategicMerge,
} from "podferry/k8s";
import {
  ANNOTATION,
  digest,
  isExtendedResource,
  type NodeNeed,
  type NodeRequest,
  PLACEHOLDER_COMPONENT,
  placeholderName,
  REASON,
  SAFE_TO_EVICT,
} from "podferry/policy";
import { checkedNeed } from "./checked-need.ts";
import { affinityOf, type Constraints, constraintsOf } from "./constraints.ts";

/** The user of the pause image. */
const NON_ROOT = 65535;
const CONTAINER = "podferry-placeholder";

/** A placeholder, but for what depends on the host's present nodes and classes. */
export interface Design {
  spec: PodSpec;
  constraints: Constraints;
  /** A digest of the two. A pending placeholder with another version is replaced. */
  version: string;
}

/** The design, or why no node of this host would do. */
export function designFor(request: NodeRequest, link: LinkConfig): Design | { whyNot: string } {
  const { namespace = "", name } = request.metadata;
  if (!isDnsLabel(namespace) || !isDnsLabel(name)) return { whyNot: "the request names no pod's namespace and UID" };
  try {
    const need = checkedNeed(request.need);
    const placed = asHostPod(need, link);
    const constraints = constraintsOf(need, link, placed.spec.nodeSelector);
    if ("whyNot" in constraints) return constraints;
    const spec = specOf(placed, link);
    return { spec, constraints, version: digest(JSON.stringify([spec, constraints]), 16) };
  } catch (error) {
    if (error instanceof Refusal) return { whyNot: error.message };
    throw error;
  }
}

export function placeholderFor({ metadata }: NodeRequest, design: Design, shunned: string[]): Pod {
  const { spec, constraints, version } = design;
  return {
    ...POD,
    metadata: {
      namespace: metadata.namespace,
      name: placeholderName(metadata.name),
      labels: { [LABEL.component]: PLACEHOLDER_COMPONENT },
      annotations: { [ANNOTATION.written]: version, [SAFE_TO_EVICT]: "true" },
    },
    spec: { ...spec, nodeSelector: constraints.nodeSelector, affinity: affinityOf(constraints, shunned) },
  };
}

/** An outline of the host pod, with the link's tolerations and its patch. */
function asHostPod({ requests, tolerations }: NodeNeed, { pods }: LinkConfig): Pod {
  const added = pods.tolerations.filter((each) => !tolerations.some((own) => sameJson(own, each)));
  const containers = [{ name: CONTAINER, image: CONTAINER, resources: { requests } }];
  const pod: Pod = {
    ...POD,
    metadata: { name: CONTAINER },
    spec: { containers, tolerations: [...tolerations, ...added] },
  };
  if (!pods.patch) return pod;
  try {
    const { spec } = checkPodShape(strategicMerge(pod, pods.patch));
    // A container with no image is meant to amend one of the pod's own, whose names the host does not know.
    const whole = (list: Container[] = []): Container[] => list.filter(({ image }) => image).map(withDefaultRequests);
    return {
      ...pod,
      spec: { ...spec, containers: whole(spec.containers), initContainers: whole(spec.initContainers) },
    };
  } catch (error) {
    throw new Refusal(REASON.invalidPatch, `the link's pods.patch does not fit a placeholder: ${messageOf(error)}`);
  }
}

/** As an API server does, it takes a limit for a request that is missing. */
function withDefaultRequests({ resources, ...container }: Container): Container {
  return { ...container, resources: { requests: { ...resources?.limits, ...resources?.requests } } };
}

/** It meets the `restricted` level. Of the patch, it has only what decides where a pod goes, and how its image is pulled. */
function specOf(placed: Pod, { demand }: LinkConfig): PodSpec {
  const { tolerations, runtimeClassName, schedulerName, imagePullSecrets } = placed.spec;
  const requests = pickEntries(podRequests(placed), (name) => name !== "pods");
  // Kubernetes does not overcommit these, and so refuses a request for one without an equal limit.
  const limits = pickEntries(requests, (name) => isExtendedResource(name) || name.startsWith("hugepages-"));
  const securityContext = {
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ["ALL"] },
  };
  return {
    containers: [{ name: "pause", image: demand?.image, resources: { requests, limits }, securityContext }],
    securityContext: { runAsNonRoot: true, runAsUser: NON_ROOT, seccompProfile: { type: "RuntimeDefault" } },
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 0,
    tolerations,
    runtimeClassName,
    schedulerName,
    imagePullSecrets,
  };
}
