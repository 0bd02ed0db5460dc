import { rm } from "node:fs/promises";
import { join } from "node:path";
import { connect } from "nats";
import { inject } from "vitest";
import { acceptsConnections, type Server } from "../../infra/lab/mod.ts";
import { freePort } from "../../infra/programs/mod.ts";
import type { Workspace } from "./workspace.ts";

/** A real JetStream server. After `stop()`, `start()` brings it back on the same port and store. */
export interface Nats extends Server {
  name: string;
  url: string;
  restart(): Promise<void>;
  /** Restarts it with an empty store. */
  wipe(): Promise<void>;
}

export interface NatsOptions {
  /** Further lines of its config. */
  settings?: string[];
  maxPayload?: string;
  env?: NodeJS.ProcessEnv;
}

export async function startNats(workspace: Workspace, name: string, options: NatsOptions = {}): Promise<Nats> {
  const port = await freePort();
  const store = join(workspace.folder, name);
  const settings = [
    `listen: 127.0.0.1:${port}`,
    `max_payload: ${options.maxPayload ?? "8MB"}`,
    `jetstream { store_dir: "${store}" }`,
  ];
  const server = workspace.lab.server({
    name,
    command: inject("programs").nats,
    args: ["--config", workspace.write(`${name}.conf`, [...settings, ...(options.settings ?? [])].join("\n"))],
    env: options.env,
    isReady: () => acceptsConnections(port),
  });
  await server.start();
  return Object.assign(server, {
    name,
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

/** Three servers that form one JetStream cluster. */
export async function startNatsCluster(workspace: Workspace, options: NatsOptions = {}): Promise<Nats[]> {
  const ports = [await freePort(), await freePort(), await freePort()];
  const routes = JSON.stringify(ports.map((port) => `nats://127.0.0.1:${port}`));
  return Promise.all(
    ports.map((port) => {
      const name = `nats-${port}`;
      const membership = [
        `server_name: ${name}`,
        `cluster { name: bus, listen: 127.0.0.1:${port}, routes: ${routes} }`,
      ];
      return startNats(workspace, name, { ...options, settings: [...membership, ...(options.settings ?? [])] });
    }),
  );
}

/** The names of the consumers of these streams. */
export async function consumerNames({ url }: Nats, streams: string[]): Promise<string[]> {
  const connection = await connect({ servers: url });
  const { consumers } = await connection.jetstreamManager();
  const lists = await Promise.all(streams.map((stream) => consumers.list(stream).next()));
  await connection.close();
  return lists.flat().map(({ name }) => name);
}
