import {
  CONFIG_MAP,
  type Kind,
  type KubeObject,
  NAMESPACE,
  PERSISTENT_VOLUME,
  type PersistentVolume,
  POD,
  type Pod,
  SERVICE,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "../../shared/k8s/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";
import type { MemoryCluster } from "../../shared/testing/memory/mod.ts";
import { NAMESPACE_NAME, NODE_NAME } from "./setting.ts";
import { CLASS_NAMES, type Policy, recordOf } from "./storage.ts";
import { WIDGET, type Widget } from "./widget.ts";

export const CONFIG_NAME = "settings";

/** One link's tenant: its cluster, its part of the host, and the objects that its people make. */
export class Tenant {
  readonly name: string;
  readonly cluster: MemoryCluster;
  readonly host: MemoryCluster;
  readonly hostNamespace: string;

  constructor(name: string, cluster: MemoryCluster, host: MemoryCluster) {
    this.name = name;
    this.cluster = cluster;
    this.host = host;
    this.hostNamespace = hostNamespace(name, NAMESPACE_NAME);
    cluster.set({ ...NAMESPACE, metadata: { name: NAMESPACE_NAME } });
  }

  own<T extends KubeObject>(kind: Kind<T>, name: string): T | undefined {
    return this.cluster.peek(kind, { namespace: NAMESPACE_NAME, name });
  }

  onHost<T extends KubeObject>(kind: Kind<T>, name: string): T | undefined {
    return this.host.peek(kind, { namespace: this.hostNamespace, name });
  }

  allOnHost<T extends KubeObject>(kind: Kind<T>): T[] {
    return this.host.all(kind).filter(({ metadata }) => metadata.namespace === this.hostNamespace);
  }

  standInOf({ spec }: VolumeClaim): PersistentVolume | undefined {
    return this.cluster.peek(PERSISTENT_VOLUME, { name: spec?.volumeName ?? "" });
  }

  /** The very host claim that a stand-in records, and no other of its name. */
  hostClaimOf(standIn: PersistentVolume): VolumeClaim | undefined {
    const found = this.onHost(VOLUME_CLAIM, standIn.metadata.name);
    return found?.metadata.uid === recordOf(standIn) ? found : undefined;
  }

  setConfig(revision: number): void {
    const metadata = { namespace: NAMESPACE_NAME, name: CONFIG_NAME };
    this.cluster.set({ ...CONFIG_MAP, metadata, data: { owner: this.name, revision: String(revision) } });
  }

  /** A later state of it has a higher port. */
  setService(name: string, port: number): void {
    const spec = { type: "ClusterIP", selector: { owner: this.name }, ports: [{ port }] };
    const current = this.own(SERVICE, name);
    if (current) void this.cluster.patch(current, { spec });
    else void this.cluster.create({ ...SERVICE, metadata: { namespace: NAMESPACE_NAME, name }, spec });
  }

  createPod(name: string, mountsConfig: boolean): void {
    const volumes = mountsConfig ? [{ name: "settings", configMap: { name: CONFIG_NAME } }] : undefined;
    const volumeMounts = mountsConfig ? [{ name: "settings", mountPath: "/etc/app" }] : undefined;
    const containers = [{ name: "app", image: `${this.name}/app`, volumeMounts }];
    const pod: Pod = {
      ...POD,
      metadata: { namespace: NAMESPACE_NAME, name, labels: { revision: "0" } },
      spec: { nodeName: NODE_NAME, restartPolicy: "OnFailure", containers, volumes },
    };
    void this.cluster.create(pod);
  }

  /** With no `nodeName`, the pod goes to the scheduler. */
  createPodOnClaim(name: string, claimName: string, nodeName?: string): void {
    const volumes = [{ name: "data", persistentVolumeClaim: { claimName } }];
    const containers = [
      { name: "app", image: `${this.name}/app`, volumeMounts: [{ name: "data", mountPath: "/data" }] },
    ];
    const pod: Pod = {
      ...POD,
      metadata: { namespace: NAMESPACE_NAME, name },
      spec: { nodeName, restartPolicy: "OnFailure", containers, volumes },
    };
    void this.cluster.create(pod);
  }

  createClaim(name: string, policy: Policy, cloneOf?: string): void {
    const claim: VolumeClaim = {
      ...VOLUME_CLAIM,
      metadata: { namespace: NAMESPACE_NAME, name },
      spec: {
        storageClassName: CLASS_NAMES[policy],
        accessModes: ["ReadWriteOnce"],
        resources: { requests: { storage: "1Gi" } },
        dataSource: cloneOf ? { kind: VOLUME_CLAIM.kind, name: cloneOf } : undefined,
      },
    };
    void this.cluster.create(claim);
  }

  createWidget(name: string, revision: number): void {
    const widget: Widget = {
      ...WIDGET,
      metadata: { namespace: NAMESPACE_NAME, name, labels: { revision: String(revision) } },
      spec: { owner: this.name, size: 0 },
    };
    void this.cluster.create(widget);
  }
}
