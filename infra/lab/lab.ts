import { join } from "node:path";
import { KubeClient } from "../../shared/kube/mod.ts";
import { findInRelease, findProgram, type ProgramName, type ScratchFolder, scratchFolder } from "../programs/mod.ts";
import { type Cluster, type ClusterOptions, startCluster } from "./cluster.ts";
import { startEtcd } from "./etcd.ts";
import type { Facilities } from "./facilities.ts";
import type { NodeOptions } from "./node-object.ts";
import { Server, type ServerOptions } from "./server.ts";
import { startSimulatedKubelet } from "./simulated-kubelet.ts";
import { SimulatedNode } from "./simulated-node.ts";
import { type ProvisionerOptions, SimulatedProvisioner } from "./storage/simulated-provisioner.ts";

export interface LabOptions {
  /** Called with progress lines while programs are installed. */
  progress?(line: string): void;
  /** Aborts whatever is still starting. */
  signal?: AbortSignal;
  /** A folder to use instead of a temporary one. The lab does not remove it. */
  folder?: string;
}

/** A temporary folder and everything that runs from it. `close()` removes it all, at any stage. */
export class Lab {
  /** Aborts when the lab is interrupted or closed, or with the reason when one of its servers dies. */
  readonly signal: AbortSignal;
  readonly #scratch: ScratchFolder;
  readonly #ending = new AbortController();
  readonly #progress: LabOptions["progress"];
  readonly #closers: (() => unknown)[] = [];
  #etcd: Promise<string> | undefined;
  #kubeletPort: Promise<number> | undefined;

  constructor({ progress, signal, folder }: LabOptions = {}) {
    this.#scratch = folder ? { path: folder, remove: async () => {} } : scratchFolder("podferry-lab-");
    this.#progress = progress;
    this.signal = this.#ending.signal;
    if (signal?.aborted) this.#ending.abort(signal.reason);
    signal?.addEventListener("abort", () => this.#ending.abort(signal.reason));
  }

  get folder(): string {
    return this.#scratch.path;
  }

  program(name: ProgramName): Promise<string> {
    return findProgram(name, this.#progress, this.signal);
  }

  /** Starts a control plane. A lab's clusters share one etcd. */
  async cluster(name: string, options: ClusterOptions = {}): Promise<Cluster> {
    const { version } = options;
    const find = (program: ProgramName): Promise<string> =>
      version && program !== "etcd"
        ? findInRelease(version, program, this.#progress, this.signal)
        : this.program(program);
    const facilities: Facilities = {
      folder: this.folder,
      server: async (name, program, rest) => this.server({ name, command: await find(program), ...rest }),
      connect: (name, kubeconfig) => this.connect(name, kubeconfig),
    };
    this.#etcd ??= startEtcd(facilities);
    return startCluster(facilities, name, await this.#etcd, options);
  }

  /** Resolves when the node accepts pods. Closing the lab stops the node, and leaves its Node object. */
  async node(client: KubeClient, name: string, options: NodeOptions = {}): Promise<SimulatedNode> {
    const node = new SimulatedNode(client, name);
    this.#closers.push(() => node.stop());
    await node.register({ kubeletPort: await this.#simulatedKubelet(), ...options }, this.signal);
    return node;
  }

  /** Starts a provisioner, which has no class until `addClass`. Closing the lab stops it. */
  async provisioner(client: KubeClient, options: ProvisionerOptions = {}): Promise<SimulatedProvisioner> {
    this.signal.throwIfAborted();
    const provisioner = new SimulatedProvisioner(client, options);
    this.#closers.push(() => provisioner.stop());
    provisioner.start();
    return provisioner;
  }

  /** A server, not yet started, that logs to `<name>.log` in the lab's folder. */
  server(options: Pick<ServerOptions, "name" | "command" | "args" | "env" | "gid" | "isReady" | "onKilled">): Server {
    const server = new Server({
      ...options,
      logFile: join(this.folder, `${options.name}.log`),
      onDeath: (error) => this.#ending.abort(error),
      signal: this.signal,
    });
    this.#closers.push(() => server.stop());
    return server;
  }

  connect(name: string, kubeconfig: string): KubeClient {
    const client = KubeClient.connect({ name, kubeconfig });
    this.#closers.push(() => client.close());
    return client;
  }

  async close(): Promise<void> {
    this.#ending.abort(new Error("the lab is closed"));
    const newestFirst = this.#closers.splice(0).reverse();
    await Promise.allSettled(newestFirst.map(async (close) => close()));
    await this.#scratch.remove();
  }

  #simulatedKubelet(): Promise<number> {
    this.#kubeletPort ??= startSimulatedKubelet().then(({ server, port }) => {
      this.#closers.push(() => server.close().closeAllConnections());
      return port;
    });
    return this.#kubeletPort;
  }
}
