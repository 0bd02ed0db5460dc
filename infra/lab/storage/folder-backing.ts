import { chmod, mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { runToEnd } from "../../programs/mod.ts";
import type { Backing } from "./backing.ts";

/** Keeps each volume in a folder of its own under `parent`, for a kubelet on this machine. No size is enforced. */
export function folderBacking(parent: string): Backing {
  return {
    async create(volume, original) {
      const path = join(parent, volume);
      await mkdir(path, { recursive: true });
      // A kubelet applies no fsGroup to a hostPath, and a pod may run as any user.
      await chmod(path, 0o777);
      // Node's own copy does not keep the files' owners.
      if (original) await runToEnd("cp", ["-a", `${join(parent, original)}/.`, path]);
      return { hostPath: { path, type: "Directory" } };
    },

    remove(volume) {
      return rm(join(parent, volume), { recursive: true, force: true });
    },
  };
}
