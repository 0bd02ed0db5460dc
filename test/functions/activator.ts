import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { freePort } from "../../infra/programs/mod.ts";
import { type Result, type Run, until } from "../support/mod.ts";

const IDLE_MS = 2500;

interface Instance {
  port: number;
  run: Run;
}

/** Stands in for a platform: a request starts the function and waits for it, and SIGTERM ends it when it is idle. */
export class Activator {
  starts = 0;
  /** How each instance ended. */
  readonly endings: Result[] = [];
  readonly #start: (port: number) => Run;
  readonly #server = createServer((incoming, response) => void this.#forward(incoming, response));
  #instance?: Promise<Instance>;
  #underWay = 0;
  #idle?: NodeJS.Timeout;

  constructor(start: (port: number) => Run) {
    this.#start = start;
  }

  get isAtZero(): boolean {
    return this.endings.length === this.starts;
  }

  /** Returns its URL. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  close(): void {
    clearTimeout(this.#idle);
    this.#server.close().closeAllConnections();
  }

  async #forward(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    clearTimeout(this.#idle);
    this.#underWay++;
    response.once("close", () => {
      if (--this.#underWay === 0) this.#idle = setTimeout(() => void this.#scaleToZero(), IDLE_MS);
    });
    try {
      this.#instance ??= this.#scaleToOne();
      const { method, url: path, headers } = incoming;
      const outgoing = request({ host: "127.0.0.1", port: (await this.#instance).port, method, path, headers });
      const [answer] = await once(incoming.pipe(outgoing), "response");
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    } catch (error) {
      response.writeHead(502).end(String(error));
    }
  }

  async #scaleToOne(): Promise<Instance> {
    this.starts++;
    const port = await freePort();
    const run = this.#start(port);
    void run.exited.then((result) => this.endings.push(result));
    await until("the function is ready", async () => (await fetch(`http://127.0.0.1:${port}/readyz`)).ok);
    return { port, run };
  }

  async #scaleToZero(): Promise<void> {
    const instance = this.#instance;
    this.#instance = undefined;
    await (await instance?.catch(() => undefined))?.run.stop();
  }
}
