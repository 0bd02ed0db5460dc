import { parseAllDocuments } from "yaml";
import workloads from "../../examples/lab/workloads.yaml";
import { isDefaultClass, isReady, type KubeObject, NODE, POD, STORAGE_CLASS } from "../../shared/k8s/mod.ts";
import { systemNamespace } from "../../shared/policy/mod.ts";
import { LABEL } from "../../shared/protocol/mod.ts";
import type { Cluster } from "./cluster.ts";
import { DEDICATED, TENANT, writeDemoConfig } from "./demo-config.ts";
import type { Lab } from "./lab.ts";
import type { Sandbox } from "./real/sandbox.ts";
import type { ProvisionerOptions } from "./storage/simulated-provisioner.ts";
import { waitFor } from "./wait-for.ts";

const DEFAULT_CLASS_NAME = "simulated";
const NODES_PER_POOL = 2;
const TIMEOUT_MS = 90_000;

/** A tenant with no nodes, and hosts that each set a pool aside for it. */
export interface Demo {
  tenant: Cluster;
  hosts: Cluster[];
  /** The path of the podferry.yaml that links them. */
  config: string;
  /** The workloads for the tenant, in YAML. */
  example: string;
  mirrorCount: number;
  /** The group in which podferry is to run. */
  gid?: number;
  /** Set where the node is real. */
  sandbox?: Sandbox;
}

/** Where one of the tenant's pods runs, as its host tells it. */
export interface Placement {
  pod: string;
  status: string;
  host: string;
  node: string;
  hostNamespace: string;
}

type Workload = KubeObject & {
  spec: { replicas?: number };
  status?: { numberReady?: number; readyReplicas?: number };
};

export async function startDemo(lab: Lab, hostCount: number): Promise<Demo> {
  const names = hostCount === 1 ? ["host"] : Array.from({ length: hostCount }, (_, index) => `host-${index + 1}`);
  const [tenant, ...hosts] = await Promise.all([lab.cluster(TENANT), ...names.map((name) => startHost(lab, name))]);
  const config = await writeDemoConfig(lab.folder, { tenant, hosts, address: "127.0.0.1" });
  return { tenant, hosts, config, example: workloads, mirrorCount: hostCount * NODES_PER_POOL };
}

/** A host with a dedicated pool, and one more node that it keeps to itself. */
async function startHost(lab: Lab, name: string): Promise<Cluster> {
  const host = await lab.cluster(name);
  await Promise.all([
    ...Array.from({ length: NODES_PER_POOL }, (_, index) =>
      lab.node(host.client, `${name}-dedicated-${index + 1}`, DEDICATED),
    ),
    lab.node(host.client, `${name}-general`, { labels: { pool: "general" } }),
    addStorage(lab, host),
  ]);
  return host;
}

export async function addStorage(lab: Lab, host: Cluster, options?: ProvisionerOptions): Promise<void> {
  const provisioner = await lab.provisioner(host.client, options);
  await provisioner.addClass(DEFAULT_CLASS_NAME, { isDefault: true, allowVolumeExpansion: true });
}

/** Submits the example to the tenant, and resolves when it is Ready there. podferry must be running. */
export async function deployExample(demo: Demo, signal: AbortSignal): Promise<void> {
  const { mirrorCount } = demo;
  const { client } = demo.tenant;
  const waitOptions = { timeoutMs: TIMEOUT_MS, signal };
  // The scheduler spreads only over the hosts that it already sees.
  const usableMirrors = async () =>
    (await client.list(NODE)).filter((node) => isReady(node) && !node.spec?.taints?.length);
  await waitFor("the tenant has its mirrors", async () => (await usableMirrors()).length === mirrorCount, waitOptions);
  const hasDefaultClass = async () => (await client.list(STORAGE_CLASS)).some(isDefaultClass);
  await waitFor("the tenant has a default class", hasDefaultClass, waitOptions);

  const example: Workload[] = parseAllDocuments(demo.example).map((document) => document.toJS());
  for (const object of example) await client.create(object);
  for (const workload of example.filter(({ apiVersion }) => apiVersion === "apps/v1")) {
    const readyPods = async () => {
      const status = (await client.get<Workload>(workload, workload.metadata))?.status;
      return status?.numberReady ?? status?.readyReplicas;
    };
    const wanted = workload.spec.replicas ?? mirrorCount;
    await waitFor(
      `${workload.kind} ${workload.metadata.name} is Ready`,
      async () => (await readyPods()) === wanted,
      waitOptions,
    );
  }
}

export async function placements({ hosts }: Demo): Promise<Placement[]> {
  const onHost = async ({ name: host, client }: Cluster): Promise<Placement[]> => {
    const hostPods = await client.list(POD, { labelSelector: `${LABEL.tenant}=${TENANT}` });
    const forwarded = hostPods.filter(({ metadata }) => metadata.namespace !== systemNamespace(TENANT));
    return forwarded.map(({ metadata, spec, status }) => ({
      pod: metadata.name,
      status: status?.phase ?? "",
      host,
      node: spec.nodeName ?? "",
      hostNamespace: metadata.namespace ?? "",
    }));
  };
  const all = (await Promise.all(hosts.map(onHost))).flat();
  return all.sort((one, other) => one.node.localeCompare(other.node) || one.pod.localeCompare(other.pod));
}
