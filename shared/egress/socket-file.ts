import { once } from "node:events";
import { linkSync, lstatSync, type Stats, unlinkSync } from "node:fs";
import { connect, type Server } from "node:net";
import process from "node:process";
import { socketPathProblem, temporaryPathFor } from "./socket-path.ts";

const OWNER_ONLY_UMASK = 0o177;

/** The file of a Unix socket on which this process listens. */
export interface SocketFile {
  /** False once somebody has removed or replaced the file. */
  isInPlace(): boolean;
  /** Stops listening, and removes the file if it is still this one. */
  close(): void;
}

/** Listens on a socket that only its owner may use. It replaces a dead process's socket, and throws for any other file. */
export async function listenOnSocket(server: Server, path: string): Promise<SocketFile> {
  const problem = socketPathProblem(path);
  if (problem) throw new Error(problem);
  await removeIfStale(path);

  // Node removes the path that it has bound when it closes, even if another process's socket is there by then.
  const temporary = temporaryPathFor(path);
  await bindForOwner(server, temporary);
  try {
    const own = lstatSync(temporary);
    linkSync(temporary, path);
    unlinkSync(temporary);
    const isInPlace = (): boolean => isAt(path, own);
    const close = (): void => {
      if (isInPlace()) unlinkSync(path);
      server.close();
    };
    return { isInPlace, close };
  } catch (error) {
    server.close();
    throw error;
  }
}

async function removeIfStale(path: string): Promise<void> {
  const file = lstatSync(path, { throwIfNoEntry: false });
  if (!file) return;
  const probe = connect(path);
  const refusal: NodeJS.ErrnoException | undefined = await once(probe, "connect").then(
    () => undefined,
    (error) => error,
  );
  probe.destroy();
  if (!refusal) throw new Error(`another process listens on ${path}. Unless that is a replica, choose another path`);
  if (refusal.code !== "ECONNREFUSED") throw refusal;
  if (isAt(path, file)) unlinkSync(path);
}

/** `listen` binds before it returns, so the file never has a wider mode. */
async function bindForOwner(server: Server, path: string): Promise<void> {
  const umask = process.umask(OWNER_ONLY_UMASK);
  try {
    server.listen(path);
  } finally {
    process.umask(umask);
  }
  await once(server, "listening");
}

/** A new file may get the inode of one that has just been removed. */
function isAt(path: string, file: Stats): boolean {
  const found = lstatSync(path, { throwIfNoEntry: false });
  return found?.ino === file.ino && found.mtimeMs === file.mtimeMs;
}
