import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { type WaitOptions, waitFor } from "../wait-for.ts";
import { NODE_ADDRESS } from "./network.ts";

/** The hostname of the example's Ingress. No DNS knows it, so a request names it in its `Host` header. */
export const EXAMPLE_HOSTNAME = "web.lab.test";

/** Asks Traefik for the example's page, until that holds the database's answer. */
export function examplePage(options: WaitOptions): Promise<string> {
  const page = async (): Promise<string> => {
    const request = get({ host: NODE_ADDRESS, headers: { host: EXAMPLE_HOSTNAME }, signal: AbortSignal.timeout(5000) });
    const [response] = (await once(request, "response")) as [IncomingMessage];
    const body = (await text(response)).trimEnd();
    if (!body.includes("says: Started on")) throw new Error(`it is "${body}"`);
    return body;
  };
  return waitFor(`the page at ${EXAMPLE_HOSTNAME} quotes the database`, page, options);
}
