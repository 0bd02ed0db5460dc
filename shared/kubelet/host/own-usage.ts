// A kubelet's reports of usage, cut down to the node's totals and one tenant's pods, under the tenant's names.

export interface OwnPod {
  namespace: string;
  uid: string;
  containers: string[];
}

/** By `<host namespace>/<name>`. */
export type OwnPods = Map<string, OwnPod>;

/** Cuts down `/metrics/resource`. A line that is not known to be the node's or the tenant's is left out. */
export function ownMetrics(text: string, pods: OwnPods): string {
  const lines = text.split("\n").flatMap((line) => {
    if (/^(# (HELP|TYPE) |(node_\w+|(resource_)?scrape_error) )/.test(line)) return [line];
    const label = (name: string): string | undefined => RegExp(`[{,]${name}="([^"]*)"`).exec(line)?.[1];
    const namespace = label("namespace");
    const container = label("container");
    const pod = pods.get(`${namespace}/${label("pod")}`);
    if (!pod || (container !== undefined && !pod.containers.includes(container))) return [];
    return [line.replace(`namespace="${namespace}"`, `namespace="${pod.namespace}"`)];
  });
  return `${lines.join("\n")}\n`;
}

/** The parts of `/stats/summary` that name something. */
export interface Summary {
  node?: { nodeName?: string; systemContainers?: unknown };
  pods?: { podRef: { namespace: string; name: string; uid: string }; containers?: { name: string }[] }[];
}

export function ownSummary(summary: Summary, pods: OwnPods, mirror: string): Summary {
  return {
    node: { ...summary.node, nodeName: mirror, systemContainers: undefined },
    pods: (summary.pods ?? []).flatMap((stats) => {
      const { namespace, name } = stats.podRef;
      const pod = pods.get(`${namespace}/${name}`);
      if (!pod) return [];
      const containers = stats.containers?.filter((container) => pod.containers.includes(container.name));
      return [{ ...stats, podRef: { name, namespace: pod.namespace, uid: pod.uid }, containers }];
    }),
  };
}
