import { LABEL, type Link, type Service } from "podferry";
import { mergePatch, pickEntries } from "podferry/k8s";
import {
  ANNOTATION,
  isBalancer,
  isGrantedPort,
  matchesAnyPattern,
  OUR_PREFIX,
  overlay,
  passedAnnotationsOf,
} from "podferry/policy";

/** The older way to write `loadBalancerSourceRanges`. If it were only dropped, the load balancer would be open to all. */
const SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges";
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** The merge patch that makes a copy its original's load balancer, if it needs one. */
export function balancerPatch(copy: Service, source: Service, link: Link): object | undefined {
  const passes = (key: string): boolean =>
    matchesAnyPattern(link.expose?.annotations, key) && !key.startsWith(OUR_PREFIX) && key !== LAST_APPLIED;
  const passed = pickEntries(source.metadata.annotations, passes);
  const record = JSON.stringify({ annotations: Object.keys(passed).sort() });
  const { labels, annotations } = copy.metadata;
  const metadata = {
    labels: { ...labels, [LABEL.balancer]: "true" },
    annotations: { ...overlay(annotations, passedAnnotationsOf(copy), passed), [ANNOTATION.written]: record },
  };
  const spec = {
    ...balancerFieldsOf(source),
    loadBalancerSourceRanges: sourceRangesOf(source),
    ports: isBalancer(copy) ? undefined : portsOf(copy, source, link),
  };
  return mergePatch({ metadata: { labels, annotations }, spec: balancerFieldsOf(copy) }, { metadata, spec });
}

function balancerFieldsOf({ spec }: Service): Service["spec"] {
  const { type, externalTrafficPolicy, allocateLoadBalancerNodePorts, loadBalancerSourceRanges } = spec;
  return { type, externalTrafficPolicy, allocateLoadBalancerNodePorts, loadBalancerSourceRanges };
}

function sourceRangesOf({ metadata, spec }: Service): string[] | undefined {
  return spec.loadBalancerSourceRanges ?? metadata.annotations?.[SOURCE_RANGES]?.split(/[\s,]+/).filter(Boolean);
}

/** A granted node port keeps its number from the start. The host chooses the others. */
function portsOf(copy: Service, source: Service, link: Link): Service["spec"]["ports"] {
  return copy.spec.ports?.map((port) => {
    const { nodePort } = source.spec.ports?.find(({ name }) => name === port.name) ?? {};
    return { ...port, nodePort: isGrantedPort(nodePort, link) ? nodePort : undefined };
  });
}
