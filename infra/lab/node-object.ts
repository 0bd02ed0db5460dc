import { createHash, randomUUID } from "node:crypto";
import type { Labels, Lease, Node, NodeCondition, Resources, Taint } from "../../shared/k8s/mod.ts";

export interface NodeOptions {
  labels?: Labels;
  taints?: Taint[];
  /** Added to, or in place of, 8 CPUs, 32 GiB and 110 pods. */
  capacity?: Resources;
  /** By default the port of the lab's stub kubelet, whose logs say that the node is simulated. */
  kubeletPort?: number;
}

export const NODE_ADDRESS = "127.0.0.1";

/** A healthy node that says that it is simulated wherever a person would look. */
export function nodeObject(name: string, { labels, taints, capacity, kubeletPort }: NodeOptions): Node {
  const resources = { cpu: "8", memory: "32Gi", "ephemeral-storage": "100Gi", pods: "110", ...capacity };
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: {
      name,
      labels: {
        "kubernetes.io/hostname": name,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
        "node.kubernetes.io/instance-type": "simulated",
        ...labels,
      },
    },
    spec: { taints, providerID: `simulated://${name}` },
    status: {
      capacity: resources,
      allocatable: resources,
      conditions: healthyConditions(),
      addresses: [
        { type: "InternalIP", address: NODE_ADDRESS },
        { type: "Hostname", address: name },
      ],
      daemonEndpoints: kubeletPort ? { kubeletEndpoint: { Port: kubeletPort } } : undefined,
      nodeInfo: {
        machineID: createHash("sha256").update(name).digest("hex").slice(0, 32),
        systemUUID: randomUUID(),
        bootID: randomUUID(),
        operatingSystem: "linux",
        architecture: "amd64",
        osImage: "Simulated node",
        kernelVersion: "simulated",
        containerRuntimeVersion: "simulated://0",
        kubeletVersion: "v1.34.3-simulated",
        kubeProxyVersion: "",
      },
    },
  };
}

export function healthyConditions(): NodeCondition[] {
  const now = new Date().toISOString();
  const times = { lastHeartbeatTime: now, lastTransitionTime: now };
  return [
    { type: "MemoryPressure", status: "False", reason: "KubeletHasSufficientMemory", ...times },
    { type: "DiskPressure", status: "False", reason: "KubeletHasNoDiskPressure", ...times },
    { type: "PIDPressure", status: "False", reason: "KubeletHasSufficientPID", ...times },
    { type: "Ready", status: "True", reason: "KubeletReady", message: "a simulated node runs no containers", ...times },
  ];
}

/** The node's lease, renewed now. The node owns it, so it is deleted with the node. */
export function freshLease({ metadata: { name, uid = "" } }: Node): Lease {
  const microseconds = new Date().toISOString().replace("Z", "000Z");
  return {
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata: { namespace: "kube-node-lease", name, ownerReferences: [{ apiVersion: "v1", kind: "Node", name, uid }] },
    spec: { holderIdentity: name, leaseDurationSeconds: 40, renewTime: microseconds },
  };
}
