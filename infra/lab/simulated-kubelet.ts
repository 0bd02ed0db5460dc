import { once } from "node:events";
import { createServer, type Server } from "node:https";
import { MAX_REQUEST_BYTES } from "../../shared/kubelet/protocol.ts";
import { freePort } from "../programs/mod.ts";
import { createAuthority } from "./authority.ts";
import { NODE_ADDRESS } from "./node-object.ts";

const NO_CONTAINER = "This node is simulated, so no container runs. For a real one: podferry lab --real-node";

/**
 * Serves the kubelet port of simulated nodes. Every log says that the node is simulated, and all other requests are
 * refused.
 */
export async function startSimulatedKubelet(): Promise<{ server: Server; port: number }> {
  const identity = await (await createAuthority("podferry-lab-nodes")).issue("CN=simulated-node", [NODE_ADDRESS]);
  const server = createServer({ ...identity, maxHeaderSize: MAX_REQUEST_BYTES }, ({ url = "" }, response) => {
    const [, namespace, pod, container] = /^\/containerLogs\/([^/]+)\/([^/]+)\/([^/?]+)/.exec(url) ?? [];
    if (!container) response.writeHead(400).end(NO_CONTAINER);
    else
      response.end(`This is the log of container ${container} of the host pod ${namespace}/${pod}.\n${NO_CONTAINER}\n`);
  });
  const port = await freePort();
  await once(server.listen(port, NODE_ADDRESS), "listening");
  return { server, port };
}
