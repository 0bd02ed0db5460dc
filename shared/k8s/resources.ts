import type { Container, ContainerStatus, Pod, Resources } from "./objects.ts";
import { formatQuantity, parseQuantity } from "./quantity.ts";

/**
 * What a pod takes from its node, including one of the node's `pods`, as the scheduler of Kubernetes 1.34 counts it.
 */
export function podRequests(pod: Pod): Resources {
  const requests = { ...containerRequests(pod), ...podLevelRequests(pod) };
  return { ...addResources(requests, pod.spec.overhead ?? {}), pods: "1" };
}

export function addResources(one: Resources, other: Resources): Resources {
  return combine(one, other, (a, b) => formatQuantity(parseQuantity(a) + parseQuantity(b), a === "0" ? b : a));
}

/** What is left of each resource in `from`, never below zero. An untouched quantity keeps its text. */
export function subtractResources(from: Resources, taken: Resources): Resources {
  const left = { ...from };
  for (const [name, quantity] of Object.entries(taken)) {
    const total = quantityOf(from, name);
    if (total === undefined) continue;
    const used = parseQuantity(quantity);
    if (used === 0n) continue;
    const rest = parseQuantity(total) - used;
    left[name] = formatQuantity(rest > 0n ? rest : 0n, total);
  }
  return left;
}

/** The most that the containers need at once. Init containers run one by one, beside the sidecars before them. */
function containerRequests(pod: Pod): Resources {
  let sidecars: Resources = {};
  let startUp: Resources = {};
  for (const container of pod.spec.initContainers ?? []) {
    if (container.restartPolicy === "Always") {
      sidecars = addResources(sidecars, heldBy(container, pod.status?.initContainerStatuses, pod));
    } else {
      startUp = larger(startUp, addResources(sidecars, container.resources?.requests ?? {}));
    }
  }
  const running = pod.spec.containers.map((container) => heldBy(container, pod.status?.containerStatuses, pod));
  return larger(running.reduce(addResources, sidecars), startUp);
}

/** During a resize a container holds both its old and its new size, unless the new one can never fit. */
function heldBy(container: Container, statuses: ContainerStatus[] | undefined, pod: Pod): Resources {
  const wanted = container.resources?.requests ?? {};
  const status = statuses?.find(({ name }) => name === container.name);
  if (!status?.resources) return wanted;
  const granted = larger(status.resources.requests ?? {}, status.allocatedResources ?? {});
  const resize = pod.status?.conditions?.find(({ type }) => type === "PodResizePending");
  return resize?.reason === "Infeasible" ? granted : larger(wanted, granted);
}

function podLevelRequests({ spec }: Pod): Resources {
  const requests = Object.entries(spec.resources?.requests ?? {});
  return Object.fromEntries(requests.filter(([name]) => /^(cpu$|memory$|hugepages-)/.test(name)));
}

function larger(one: Resources, other: Resources): Resources {
  return combine(one, other, (a, b) => (a === b || parseQuantity(a) >= parseQuantity(b) ? a : b));
}

/** Only a resource on both sides is parsed, so the usual pod of one container costs no arithmetic. */
function combine(one: Resources, other: Resources, both: (a: string, b: string) => string): Resources {
  const result = { ...one };
  for (const [name, quantity] of Object.entries(other)) {
    const present = quantityOf(one, name);
    result[name] = present === undefined ? quantity : both(present, quantity);
  }
  return result;
}

function quantityOf(resources: Resources, name: string): string | undefined {
  return Object.hasOwn(resources, name) ? resources[name] : undefined;
}
