import { accountManifests } from "./account.ts";
import { DENO_IMAGE, dockerfile } from "./dockerfile.ts";
import { type Platform, toYaml } from "./target.ts";

/** For Deno on a machine or in a container. The function reads the config that it is given there. */
export const deno: Platform = (order) => {
  const start = `${DENO_IMAGE.command.join(" ")} function.mjs`;
  return {
    files: {
      Dockerfile: dockerfile(DENO_IMAGE),
      "deno.json": `${JSON.stringify({ tasks: { start } }, null, 2)}\n`,
      "rbac.yaml": toYaml(...accountManifests(order)),
    },
    steps: [
      `PODFERRY_CONFIG=${order.site?.config.file ?? "podferry.yaml"} deno task start`,
      `# or, for a container: docker build -t ${order.image} .`,
    ],
  };
};
