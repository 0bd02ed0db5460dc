import { readFileSync } from "node:fs";
import { inject } from "vitest";
import { IMAGE } from "../../infra/lab/mod.ts";
import { runToEnd } from "../../infra/programs/mod.ts";
import { type Container, POD, type Pod, type PodSpec } from "../../shared/k8s/mod.ts";
import type { Side } from "../../shared/protocol/mod.ts";
import type { Result, Run } from "../support/run.ts";
import { Workspace } from "../support/workspace.ts";

const lab = inject("realLab");

/** A shell in the real lab's network. In its scripts, `kubectl` reaches one cluster, and `busybox` is at hand. */
export class Terminal {
  readonly workspace = new Workspace();
  readonly side: Side;
  #files = 0;

  constructor(side: Side) {
    this.side = side;
  }

  start(script: string): Run {
    const folders = [lab.kubectl, lab.busybox].map((program) => program.replace(/\/[^/]+$/, ""));
    const env = { KUBECONFIG: lab.kubeconfigs[this.side], PATH: [...folders, process.env.PATH].join(":") };
    return this.workspace.run("nsenter", ["--net", "--target", lab.pid, "sh", "-c", script], env);
  }

  run(script: string): Promise<Result> {
    return this.start(script).exited;
  }

  /** The standard output of a script that must succeed. */
  async read(script: string): Promise<string> {
    const { code, stdout, stderr } = await this.run(script);
    if (code !== 0) throw new Error(`${script} exited with ${code}: ${stderr}`);
    return stdout;
  }

  async apply(...items: object[]): Promise<void> {
    const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    await this.read(`kubectl apply -f ${this.workspace.write(`list-${this.#files++}.json`, list)}`);
  }

  async pod(name: string): Promise<Pod> {
    return JSON.parse(await this.read(`kubectl get pod ${name} -o json`));
  }

  async ready(...names: string[]): Promise<void> {
    await this.read(`kubectl wait --for=condition=Ready --timeout=120s pod ${names.join(" ")}`);
  }
}

/** A container that runs a script, or else sleeps. */
export function container(name: string, script?: string, rest: Partial<Container> = {}): Container {
  return { name, image: IMAGE, command: script === undefined ? undefined : ["sh", "-c", script], ...rest };
}

/** A pod that fits the real node, whichever cluster it is given to. */
export function pod(name: string, spec: Partial<PodSpec> = {}): Pod {
  const tolerations = [{ key: "dedicated", operator: "Exists" }];
  return {
    ...POD,
    metadata: { name, labels: { app: name } },
    spec: { containers: [container("main")], tolerations, terminationGracePeriodSeconds: 5, ...spec },
  };
}

/** The lab's `podferry up`, and the nats-server that it has started. */
export async function labProcesses(): Promise<{ podferry: number; nats: number }> {
  const table = (await runToEnd("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="])).split("\n");
  const pidOf = (pattern: (line: string) => boolean): number => Number.parseInt(table.find(pattern) ?? "", 10);
  const podferry = pidOf((line) => line.includes(`up --config ${lab.config}`) && !line.includes("/bin/sh"));
  return { podferry, nats: pidOf((line) => RegExp(`^ *\\d+ +${podferry} \\S*nats-server `).test(line)) };
}

export function residentMebibytes(pid: number): number {
  return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}
