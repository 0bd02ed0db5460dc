import { join } from "node:path";
import type { Cluster } from "../../infra/lab/mod.ts";
import type { Side } from "../../shared/protocol/mod.ts";
import { type Nats, type Run, type Scene, startNats, until } from "../support/mod.ts";
import { ApiProxy } from "./api-proxy.ts";
import { SHARED_LINK } from "./sharing-work.ts";

export interface RigOptions {
  replicas: number;
  /** The scene's own clusters, whose API servers may be stopped. */
  clusters?: Record<Side, Cluster>;
  /** Adds a link to another tenant, which is lent no node. */
  withIdleLink?: boolean;
}

/** A scene in which all that podferry depends on can be made to fail: its processes, NATS, and the way to each API. */
export class Rig {
  readonly scene: Scene;
  readonly proxies: Record<Side, ApiProxy>;
  readonly replicas: Run[] = [];
  readonly clusters: RigOptions["clusters"];
  nats!: Nats;

  static async open(scene: Scene, { replicas, clusters, withIdleLink }: RigOptions): Promise<Rig> {
    const rig = new Rig(scene, clusters);
    const { tenant, host, spare, workspace } = scene;
    await scene.nats.stop();
    // Its limits are small enough for a test to reach.
    const name = `small-nats-${scene.id}`;
    const stores = `store_dir: "${join(workspace.folder, name)}", max_memory_store: 24MB, max_file_store: 24MB`;
    rig.nats = await startNats(workspace, name, { settings: ["max_payload: 128KB", `jetstream { ${stores} }`] });
    const idleLink = scene.link({ tenant: spare.name, nodes: { selector: `${scene.id}=none` } });
    scene.writeConfig({
      config: {
        links: [scene.link(SHARED_LINK), ...(withIdleLink ? [idleLink] : [])],
        nats: { url: rig.nats.url },
        history: { maxBytes: "2Mi" },
        clusters: {
          [tenant.name]: { kubeconfig: await rig.proxies.tenant.listen(), apiServer: tenant.server },
          [host.name]: { kubeconfig: await rig.proxies.host.listen() },
          ...(withIdleLink && { [spare.name]: { kubeconfig: spare.kubeconfig } }),
        },
      },
    });
    // The first leads both clusters' bridges.
    rig.replicas.push(scene.up());
    await until("the node is mirrored", () => scene.mirror(), 90_000);
    while (rig.replicas.length < replicas) rig.replicas.push(scene.up());
    for (const replica of rig.replicas) await replica.says("the host's side is running", 90_000);
    return rig;
  }

  private constructor(scene: Scene, clusters: RigOptions["clusters"]) {
    const { workspace, tenant, host } = scene;
    this.scene = scene;
    this.clusters = clusters;
    this.proxies = { tenant: new ApiProxy(workspace, tenant), host: new ApiProxy(workspace, host) };
  }

  get bothProxies(): ApiProxy[] {
    return Object.values(this.proxies);
  }

  /** The replica that last became the tenant's bridge. */
  get leader(): Run {
    const electedAt = (replica: Run): string => {
      const lines = replica.output().split("\n");
      const line = lines.findLast((each) => each.includes(`is now the bridge of ${this.scene.tenant.name}`));
      return /"time":"([^"]+)"/.exec(line ?? "")?.[1] ?? "";
    };
    return this.replicas.reduce((best, each) => (electedAt(each) > electedAt(best) ? each : best));
  }
}
