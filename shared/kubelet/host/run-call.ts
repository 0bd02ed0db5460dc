import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import type { Channel } from "../../bus/mod.ts";
import { messageOf } from "../../diagnostics/mod.ts";
import { ApiError, hasStatus, POD } from "../../k8s/mod.ts";
import type { KubeClient } from "../../kube/mod.ts";
import { hostNamespace, type Link, ownerOf } from "../../policy/mod.ts";
import { LABEL } from "../../protocol/mod.ts";
import { type Head, headLine, type KubeletCall, type PodCall } from "../protocol.ts";
import { Rejection } from "../rejection.ts";
import { apiCallFor } from "./api-call.ts";
import { nodeUsage } from "./node-usage.ts";
import { ownContainers } from "./own-containers.ts";

/** An API server's error may quote the whole command, and the answer's first line has a limit. */
const LONGEST_MESSAGE = 4000;

/**
 * Performs a call from the tenant's side, if its pod or node is the tenant's, and answers on the channel. Never
 * rejects.
 */
export async function runCall(host: KubeClient, link: Link, call: KubeletCall, channel: Channel): Promise<void> {
  const hangUp = new AbortController();
  channel.once("close", () => hangUp.abort());
  const { signal } = hangUp;
  try {
    if ("node" in call) {
      channel.end(headLine({ status: 200 }) + (await nodeUsage(host, link, call, signal)));
      return;
    }
    const namespace = hostNamespace(link.tenant, call.pod.namespace);
    await checkOwnership(host, link, call, namespace);
    const { method, path, headers } = apiCallFor(call, namespace);
    const response = await host.open(method, path, { headers, signal });
    if (response.statusCode === 101) return join(response, channel, link);
    channel.write(headLine({ status: 200 }));
    pipeToChannel(response, channel, link);
  } catch (error) {
    channel.end(headLine(failureHead(error, link, call)));
  }
}

async function checkOwnership(host: KubeClient, link: Link, call: PodCall, namespace: string): Promise<void> {
  const { name, uid } = call.pod;
  const hostPod = await host.get(POD, { namespace, name });
  if (!hostPod || ownerOf(hostPod)?.tenant !== link.tenant || hostPod.metadata.labels?.[LABEL.tenantUid] !== uid) {
    throw new Rejection(404, `pod ${call.pod.namespace}/${name} is not on ${link.host}`);
  }
  if ("container" in call && !ownContainers(hostPod).includes(call.container)) {
    throw new Rejection(404, `pod ${call.pod.namespace}/${name} has no container ${call.container} on ${link.host}`);
  }
}

/** An upgraded connection is carried as plain bytes, both ways. */
function join({ socket, headers }: IncomingMessage, channel: Channel, link: Link): void {
  const protocol = headers["sec-websocket-protocol"] ?? headers["x-stream-protocol-version"];
  channel.write(headLine({ status: 101, protocol: protocol?.toString(), accept: headers["sec-websocket-accept"] }));
  pipeToChannel(socket, channel, link);
  channel.pipe(socket);
  // Once the socket closes, the caller's input is discarded, so that it does not block the caller from reading the rest
  // of the output.
  socket.once("close", () => channel.unpipe(socket).resume());
}

function pipeToChannel(source: Readable, channel: Channel, { host }: Link): void {
  source.pipe(channel);
  source.on("error", () => {});
  source.once("close", () => {
    if (!source.readableEnded) channel.destroy(new Error(`the connection to ${host}'s API server broke`));
  });
  if (channel.destroyed) source.destroy();
  else channel.once("close", () => source.destroy());
}

function failureHead(error: unknown, link: Link, call: KubeletCall): Head {
  if (error instanceof Rejection) return { status: error.status, message: error.message };
  const tenantNamespace = "pod" in call ? call.pod.namespace : undefined;
  const said = tenantNamespace
    ? messageOf(error).replaceAll(hostNamespace(link.tenant, tenantNamespace), tenantNamespace)
    : messageOf(error);
  const message = said.slice(0, LONGEST_MESSAGE);
  if (hasStatus(error, 414, 431)) {
    return { status: 431, message: `${link.host}, or a proxy before it, refused the command's length: ${message}` };
  }
  if (tenantNamespace && hasStatus(error, 400, 404, 422)) return { status: error.status === 404 ? 404 : 400, message };
  // The host's 401 or 403 is about podferry's own rights, and would mislead if it were passed on as the caller's.
  return { status: 502, message: error instanceof ApiError ? `${link.host} answered podferry: ${message}` : message };
}
