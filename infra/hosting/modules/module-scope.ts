// Tells a module's work from podferry's own. A stack cannot: a socket's error has no frame of whoever opened the
// socket, and the failure of a write that a module did not await has only podferry's frames.
import { AsyncLocalStorage } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";
import type { Socket } from "node:net";
import process from "node:process";

const scope = new AsyncLocalStorage<boolean>();
let isSetUp = false;

/** Runs a module's code. The timers, sockets and promises that it makes count as the module's too. */
export function asModule<T>(work: () => T): T {
  if (!isSetUp) {
    isSetUp = true;
    refuseExit();
    followAcceptedSockets();
  }
  return scope.run(true, work);
}

/** Runs what podferry does at a module's request. The connections that it opens serve all functions. */
export function asPodferry<T>(work: () => T): T {
  return scope.run(false, work);
}

export function isInModule(): boolean {
  return scope.getStore() === true;
}

function refuseExit(): void {
  const exit = process.exit.bind(process);
  process.exit = (status) => {
    if (!isInModule()) return exit(status);
    throw new Error(`process.exit(${status ?? ""}) is refused, since a function may not end podferry: return or throw`);
  };
}

/** Node gives a socket that a server accepts none of the server's scope. */
function followAcceptedSockets(): void {
  subscribe("net.server.socket", (message) => {
    if (!isInModule()) return;
    const { socket } = message as { socket: Socket };
    const emit = socket.emit.bind(socket);
    socket.emit = (event: string, ...values: unknown[]): boolean => {
      // Unlike `run`, this still holds when a listener's exception reaches the process.
      scope.enterWith(true);
      return emit(event, ...values);
    };
  });
}
