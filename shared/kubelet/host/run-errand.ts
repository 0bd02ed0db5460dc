import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import type { Channel } from "../../bus/mod.ts";
import type { KubeClient } from "../../kube/mod.ts";
import { ApiError, hasStatus, hostNamespace, LABEL, type Link, messageOf, ownerOf, POD } from "../../model/mod.ts";
import { type Errand, type Head, headLine, type PodErrand } from "../protocol.ts";
import { Rejection } from "../rejection.ts";
import { apiCallFor } from "./api-call.ts";
import { nodeUsage } from "./node-usage.ts";
import { ownContainers } from "./own-containers.ts";

/** Does what the tenant's side asks, if that is the tenant's business, and answers on the channel. Never rejects. */
export async function runErrand(host: KubeClient, link: Link, errand: Errand, channel: Channel): Promise<void> {
  const hangUp = new AbortController();
  channel.once("close", () => hangUp.abort());
  const { signal } = hangUp;
  try {
    if ("node" in errand) {
      channel.end(headLine({ status: 200 }) + (await nodeUsage(host, link, errand, signal)));
      return;
    }
    const namespace = hostNamespace(link.tenant, errand.pod.namespace);
    await checkOwnership(host, link, errand, namespace);
    const { method, path, headers } = apiCallFor(errand, namespace);
    const response = await host.open(method, path, { headers, signal });
    if (response.statusCode === 101) return join(response, channel, link);
    channel.write(headLine({ status: 200 }));
    pour(response, channel, link);
  } catch (error) {
    channel.end(headLine(failureHead(error, link, errand)));
  }
}

async function checkOwnership(host: KubeClient, link: Link, errand: PodErrand, namespace: string): Promise<void> {
  const { name, uid } = errand.pod;
  const hostPod = await host.get(POD, { namespace, name });
  if (!hostPod || ownerOf(hostPod)?.tenant !== link.tenant || hostPod.metadata.labels?.[LABEL.tenantUid] !== uid) {
    throw new Rejection(404, `pod ${errand.pod.namespace}/${name} is not on ${link.host}`);
  }
  if ("container" in errand && !ownContainers(hostPod).includes(errand.container)) {
    throw new Rejection(
      404,
      `pod ${errand.pod.namespace}/${name} has no container ${errand.container} on ${link.host}`,
    );
  }
}

/** An upgraded connection is carried as plain bytes, both ways. */
function join({ socket, headers }: IncomingMessage, channel: Channel, link: Link): void {
  const protocol = headers["sec-websocket-protocol"] ?? headers["x-stream-protocol-version"];
  channel.write(headLine({ status: 101, protocol: protocol?.toString(), accept: headers["sec-websocket-accept"] }));
  pour(socket, channel, link);
  channel.pipe(socket);
  // What the caller still sends has nowhere to go, but must not keep it from reading to the end.
  socket.once("close", () => channel.unpipe(socket).resume());
}

function pour(source: Readable, channel: Channel, { host }: Link): void {
  source.pipe(channel);
  source.on("error", () => {});
  source.once("close", () => {
    if (!source.readableEnded) channel.destroy(new Error(`the connection to ${host}'s API server broke`));
  });
  if (channel.destroyed) source.destroy();
  else channel.once("close", () => source.destroy());
}

function failureHead(error: unknown, link: Link, errand: Errand): Head {
  if (error instanceof Rejection) return { status: error.status, message: error.message };
  const home = "pod" in errand ? errand.pod.namespace : undefined;
  const message = home ? messageOf(error).replaceAll(hostNamespace(link.tenant, home), home) : messageOf(error);
  if (home && hasStatus(error, 400, 404, 422)) return { status: error.status === 404 ? 404 : 400, message };
  // The host's 401 or 403 is about podferry's own rights, and would mislead if it were passed on as the caller's.
  return { status: 502, message: error instanceof ApiError ? `${link.host} answered podferry: ${message}` : message };
}
