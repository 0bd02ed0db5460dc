import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import natsConf from "../../nats.conf";
import type { Config, NatsConfig } from "../../shared/config/mod.ts";
import { type Logger, messageOf } from "../../shared/diagnostics/mod.ts";
import { digest } from "../../shared/protocol/mod.ts";
import { type Child, describeExit, findProgram, freePort, lastLines, startChild } from "../programs/mod.ts";
import { FRUGAL_GO_HEAP } from "./frugal-heap.ts";
import { type EmbeddedServer, NatsSupervisor } from "./nats-supervisor.ts";

/** Kept between runs, so that every command with the same config finds the same server and history. */
interface Access {
  port: number;
  password: string;
}

interface Settings {
  folder: string;
  access: Access;
  diskBytes: number;
}

const SERVER_CONFIG = natsConf.replace("jetstream {", "jetstream {\n  max_file_store: $PODFERRY_NATS_DISK");

/** Where a command finds NATS: in the config, or else where the `up` of this config runs its own. */
export function natsOf(config: Config): NatsConfig | undefined {
  if (config.nats.urls.length > 0) return config.nats;
  const access = readAccess(natsFolderOf(config));
  return access && { ...config.nats, urls: [urlOf(access)] };
}

/**
 * Keeps a nats-server running from nats.conf until the signal aborts. A second `up` with the same config uses the
 * first one's, and takes over if that one goes.
 */
export async function embedNats(
  config: Config,
  log: Logger,
  signal: AbortSignal,
): Promise<{ nats: NatsConfig; ended: Promise<void> }> {
  const program = await findProgram("nats-server", (line) => log.info(line));
  const folder = natsFolderOf(config);
  const access = await claimAccess(folder);
  const nats = { ...config.nats, urls: [urlOf(access)] };
  const server: EmbeddedServer = {
    folder,
    nats,
    isRunning: async () => (await listener(access)) === "ours",
    start: (diskBytes) => start(program, { folder, access, diskBytes }, log),
  };
  const supervisor = new NatsSupervisor(server, log);
  await supervisor.startIfAbsent();
  return { nats, ended: supervisor.run(signal) };
}

async function start(program: string, { folder, access, diskBytes }: Settings, log: Logger): Promise<Child> {
  const { port, password } = access;
  const file = join(folder, "nats.conf");
  // The file is written only if it differs, because a full disk would refuse the write.
  if (!existsSync(file) || readFileSync(file, "utf8") !== SERVER_CONFIG) writeFileSync(file, SERVER_CONFIG);
  const env = {
    ...FRUGAL_GO_HEAP,
    PODFERRY_NATS_DISK: String(diskBytes),
    PODFERRY_NATS_LISTEN: JSON.stringify(`127.0.0.1:${port}`),
    PODFERRY_NATS_NAME: nameOf(access),
    PODFERRY_NATS_PASSWORD: JSON.stringify(password),
    PODFERRY_NATS_STORE: JSON.stringify(folder),
  };
  let output = "";
  return new Promise((resolve, reject) => {
    const onOutput = (text: string): void => {
      output = (output + text).slice(-4000);
      if (!text.includes("Server is ready")) return;
      const history = diskBytes > 0 ? `with its history in ${folder}` : "with no history";
      log.info(`started nats-server on 127.0.0.1:${port}, ${history}`);
      resolve(child);
    };
    const child = startChild(program, ["-c", file], { env, onOutput });
    void child.exited.then((exit) => reject(new Error(`nats-server ${describeExit(exit)}: ${lastLines(output, 3)}`)));
  });
}

/**
 * The folder of this config's embedded NATS. Without a config file it is derived from `--tenant` and `--host` alone,
 * because the other commands are given nothing more.
 */
export function natsFolderOf({ file, clusters }: Config): string {
  const state = process.env.XDG_STATE_HOME || join(homedir(), ".local", "state");
  const contexts = Object.values(clusters).map(({ name, context }) => [name, context]);
  return join(state, "podferry", digest(file ?? JSON.stringify(contexts), 12));
}

function urlOf({ port, password }: Access): string {
  return `nats://podferry:${password}@127.0.0.1:${port}`;
}

function readAccess(folder: string): Access | undefined {
  try {
    return JSON.parse(readFileSync(join(folder, "access.json"), "utf8"));
  } catch {
    return undefined;
  }
}

async function claimAccess(folder: string): Promise<Access> {
  const known = readAccess(folder);
  if (known && (await listener(known)) !== "other") return known;
  const fresh = { port: await freePort(), password: randomBytes(24).toString("hex") };
  // Another `up` may have been quicker.
  const meanwhile = readAccess(folder);
  if (meanwhile && meanwhile.password !== known?.password) return meanwhile;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(join(folder, "access.json"), JSON.stringify(fresh), { mode: 0o600 });
  } catch (error) {
    throw new Error(`the embedded NATS needs a folder (${messageOf(error)}): set XDG_STATE_HOME, or give a nats.url`);
  }
  return fresh;
}

/**
 * A server greets every connection with its name, which distinguishes this config's server from any other on the port.
 */
function nameOf({ password }: Access): string {
  return `podferry-${digest(password, 8)}`;
}

function listener(access: Access): Promise<"ours" | "other" | "none"> {
  return new Promise((resolve) => {
    const socket = connect({ host: "127.0.0.1", port: access.port, timeout: 2000 });
    const finish = (found: "ours" | "other" | "none"): void => {
      socket.destroy();
      resolve(found);
    };
    socket.once("data", (greeting) => finish(greeting.includes(nameOf(access)) ? "ours" : "other"));
    socket.once("timeout", () => finish("other")).once("end", () => finish("other"));
    socket.once("error", () => finish("none"));
  });
}
