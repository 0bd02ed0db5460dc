import type { Package } from "./catalog.ts";
import { isProgram, onPath } from "./on-path.ts";
import { runToEnd } from "./run-to-end.ts";
import type { Source } from "./source.ts";

export function condaSource({ conda: specs }: Package): Source | undefined {
  // Shell integration makes these clients shell functions, and leaves their paths in the two variables.
  const integrated = [process.env.MAMBA_EXE, process.env.CONDA_EXE].filter((file) => file && isProgram(file));
  const [client] = [...["micromamba", "mamba", "conda"].flatMap((name) => onPath(name)), ...integrated];
  if (!specs || !client) return undefined;
  return {
    name: "conda-forge",
    async install({ prefix, scratch, signal }) {
      const args = [
        "create",
        "--yes",
        "--quiet",
        "--prefix",
        prefix,
        "--override-channels",
        "--channel",
        "conda-forge",
      ];
      // With a package cache of its own, an interrupted install damages nothing of the user's.
      const env = { CONDA_PKGS_DIRS: scratch, CONDA_REGISTER_ENVS: "false" };
      await runToEnd(client, [...args, ...specs], { env, signal });
    },
  };
}
