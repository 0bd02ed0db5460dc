import { randomInt } from "node:crypto";
import { createServer } from "node:net";

// Below the ephemeral range, so that no outgoing connection takes the port before its server binds it.
const FIRST = 11_000;
const LAST = 19_999;
const ATTEMPTS = 200;

const handedOut = new Set<number>();

/** A TCP port on which nothing listens, and which this process has not been given before. */
export async function freePort(address = "127.0.0.1"): Promise<number> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const port = randomInt(FIRST, LAST + 1);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    if (await canListen(address, port)) return port;
  }
  throw new Error(`found no free port on ${address} between ${FIRST} and ${LAST}`);
}

function canListen(address: string, port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const server = createServer();
    server.once("error", (error: NodeJS.ErrnoException) => {
      if (error.code === "EADDRINUSE") resolve(false);
      else reject(error);
    });
    server.listen(port, address, () => server.close(() => resolve(true)));
  });
}
