import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Lab } from "../../infra/lab/mod.ts";
import { lastLines } from "../../infra/programs/mod.ts";
import { ROOT } from "./root.ts";
import { type Run, startRun } from "./run.ts";

/** One test's temporary folder, and the programs that it runs there. */
export class Workspace {
  readonly lab = new Lab();
  readonly folder = this.lab.folder;
  /** The `TMPDIR` of those programs. */
  readonly temporary = join(this.folder, "tmp");
  readonly #runs = new Map<Run, string>();

  constructor() {
    mkdirSync(this.temporary);
  }

  /** Returns the file's path. */
  write(name: string, content: string): string {
    const file = join(this.folder, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return file;
  }

  /** Starts the built program. */
  podferry(args: string[], env: NodeJS.ProcessEnv = {}): Run {
    return this.run(process.execPath, [join(ROOT, "dist/podferry.mjs"), ...args], env);
  }

  /** The program sees none of the developer's clusters, and keeps its files in this folder. */
  run(command: string, args: string[], env: NodeJS.ProcessEnv = {}): Run {
    const apart = {
      KUBECONFIG: join(this.folder, "no.kubeconfig"),
      KUBERNETES_SERVICE_HOST: undefined,
      KUBECACHEDIR: join(this.folder, "kubectl-cache"),
      TMPDIR: this.temporary,
      XDG_RUNTIME_DIR: this.temporary,
      XDG_STATE_HOME: join(this.folder, "state"),
      FORCE_COLOR: undefined,
    };
    const run = startRun(command, args, { cwd: this.folder, env: { ...apart, ...env } });
    this.#runs.set(run, [command, ...args].map((word) => basename(word)).join(" "));
    return run;
  }

  /** The last lines of each program's output, for a test that has failed. */
  transcript(): string {
    return [...this.#runs].map(([run, title]) => `$ ${title}\n${lastLines(run.output(), 60)}`).join("\n");
  }

  async killAll(): Promise<void> {
    await Promise.all([...this.#runs.keys()].map((run) => run.stop("SIGKILL")));
  }

  async close(): Promise<void> {
    await this.killAll();
    await this.lab.close();
  }
}
