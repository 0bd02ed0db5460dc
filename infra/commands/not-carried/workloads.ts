import {
  isFinished,
  type KubeObject,
  keyOf,
  type LabelSelector,
  matchesLabelSelector,
  type Namespace,
  type Node,
  type Pod,
  type Service,
} from "../../../shared/k8s/mod.ts";
import { isApiServerService, type LinkConfig, whyNotForwarded } from "../../../shared/policy/mod.ts";
import { fitsOn } from "../inspect/mod.ts";
import { groupBy } from "./group-by.ts";

export interface TenantContents {
  mirrors: Node[];
  namespaces: Namespace[];
  pods: Pod[];
  services: Service[];
}

/** A tenant's pods and Services, as they bear on one link. */
export class Workloads {
  /** Also those that have no node yet and could be forwarded: a pod whose claim is not served never gets one. */
  readonly forwarded: Pod[];
  /** The Services of the namespaces that have forwarded pods. */
  readonly nearby: Service[];
  /** Those of them that select a forwarded pod, by `namespace/name`. */
  readonly serving: Map<string, Service>;
  readonly #forwarded: Map<string | undefined, Pod[]>;
  readonly #elsewhere: Map<string | undefined, Pod[]>;

  constructor(link: LinkConfig, { mirrors, namespaces, pods, services }: TenantContents) {
    const labelsOf = new Map(namespaces.map(({ metadata }) => [metadata.name, metadata.labels]));
    const byName = new Map(mirrors.map((mirror) => [mirror.metadata.name, mirror]));
    const isForwarded = (pod: Pod): boolean => {
      const namespaceLabels = labelsOf.get(pod.metadata.namespace ?? "");
      const isForwardedOn = (mirror: Node | undefined): boolean =>
        mirror !== undefined && whyNotForwarded(pod, { mirror, namespaceLabels }, link) === undefined;
      if (pod.spec.nodeName) return isForwardedOn(byName.get(pod.spec.nodeName));
      return mirrors.some((mirror) => fitsOn(pod.spec, mirror) && isForwardedOn(mirror));
    };
    const unfinished = pods.filter((pod) => !isFinished(pod));
    this.forwarded = unfinished.filter(isForwarded);
    this.#forwarded = byNamespace(this.forwarded);
    this.#elsewhere = byNamespace(unfinished.filter(({ spec }) => spec.nodeName && !byName.has(spec.nodeName)));
    this.nearby = services.filter(
      (service) =>
        this.#forwarded.has(service.metadata.namespace) && !isApiServerService(service, keyOf(service.metadata)),
    );
    const serving = this.nearby.filter((service) => this.selectsForwarded(service, selectorOf(service)));
    this.serving = new Map(serving.map((service) => [keyOf(service.metadata), service]));
  }

  /** Whether an object's selector matches a forwarded pod of its namespace. An unset selector matches none. */
  selectsForwarded({ metadata }: KubeObject, selector: LabelSelector | undefined): boolean {
    return selected(this.#forwarded.get(metadata.namespace), selector).length > 0;
  }

  /** The Service's pods that are on the tenant's own nodes, or on another host's. */
  podsElsewhere(service: Service): Pod[] {
    return selected(this.#elsewhere.get(service.metadata.namespace), selectorOf(service));
  }
}

/** A Service's empty selector selects no pod. */
export function selectorOf({ spec: { type, selector = {} } }: Service): LabelSelector | undefined {
  return type !== "ExternalName" && Object.keys(selector).length > 0 ? { matchLabels: selector } : undefined;
}

function selected(pods: Pod[] | undefined, selector: LabelSelector | undefined): Pod[] {
  if (!pods || !selector) return [];
  return pods.filter(({ metadata }) => matchesLabelSelector(selector, metadata.labels));
}

function byNamespace(pods: Pod[]): Map<string | undefined, Pod[]> {
  return groupBy(pods, ({ metadata }) => metadata.namespace);
}
