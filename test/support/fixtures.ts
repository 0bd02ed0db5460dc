import { test as base } from "vitest";
import type { Cluster, ClusterOptions } from "../../infra/lab/mod.ts";
import { Scene, type SceneOptions } from "./scene.ts";
import { Workspace } from "./workspace.ts";

interface Fixtures {
  workspace: Workspace;
  scene(options?: SceneOptions): Promise<Scene>;
  /** A control plane for this test alone, which it may stop, pause or fill. It takes seconds to start. */
  ownCluster(options?: ClusterOptions): Promise<Cluster>;
}

/** Vitest's `test`, with fixtures that end with the test. If it fails, what its programs printed is shown. */
export const test = base.extend<Fixtures>({
  async workspace({ task, onTestFailed }, use) {
    const workspace = new Workspace();
    onTestFailed(() => console.error(`The programs of "${task.name}":\n${workspace.transcript()}`));
    await use(workspace);
    await workspace.close();
  },

  async scene({ workspace }, use) {
    const scenes: Scene[] = [];
    await use(async (options = {}) => {
      const scene = new Scene(workspace, options);
      scenes.push(scene);
      await scene.open();
      return scene;
    });
    // A podferry that still ran would put back what the sweep removes.
    await workspace.killAll();
    await Promise.all(scenes.map((scene) => scene.close()));
  },

  async ownCluster({ workspace }, use) {
    let count = 0;
    await use((options) => workspace.lab.cluster(`own-${++count}`, options));
  },
});
