import { rm } from "node:fs/promises";
import { join } from "node:path";
import { inject } from "vitest";
import { acceptsConnections, type Server } from "../../infra/lab/mod.ts";
import { freePort } from "../../infra/programs/mod.ts";
import type { Workspace } from "./workspace.ts";

/** A real JetStream server. After `stop()`, `start()` brings it back on the same port and store. */
export interface Nats extends Server {
  url: string;
  restart(): Promise<void>;
  /** Restarts it with an empty store. */
  wipe(): Promise<void>;
}

export async function startNats(workspace: Workspace, name: string): Promise<Nats> {
  const port = await freePort();
  const store = join(workspace.folder, name);
  const settings = [`listen: 127.0.0.1:${port}`, "max_payload: 8MB", `jetstream { store_dir: "${store}" }`];
  const server = workspace.lab.server({
    name,
    command: inject("programs").nats,
    args: ["--config", workspace.write(`${name}.conf`, settings.join("\n"))],
    isReady: () => acceptsConnections(port),
  });
  await server.start();
  return Object.assign(server, {
    url: `nats://127.0.0.1:${port}`,
    async restart() {
      await server.stop();
      await server.start();
    },
    async wipe() {
      await server.stop();
      await rm(store, { recursive: true, force: true });
      await server.start();
    },
  });
}
