// What the tenant's side asks of the host's, and how that answers: one line of JSON, and then plain bytes.
// Sites upgrade separately: only ever add optional fields.
import type { Readable } from "node:stream";
import * as z from "zod";
import { channelOperation } from "../bus/mod.ts";
import { isDnsLabel, isDnsSubdomain } from "../k8s/mod.ts";

const label = z.string().refine(isDnsLabel);
const name = z.string().refine(isDnsSubdomain);
const count = z.string().regex(/^\d{1,18}$/);
const headerText = z.string().regex(/^[ -~]{1,200}$/);

/** A pod as the tenant knows it. */
const pod = z.object({ namespace: label, name, uid: z.string().min(1) });

const logOptions = z.object({
  follow: z.boolean(),
  previous: z.boolean(),
  timestamps: z.boolean(),
  sinceSeconds: count.optional(),
  sinceTime: z.iso.datetime({ offset: true }).optional(),
  tailLines: count.optional(),
  limitBytes: count.optional(),
  stream: z.enum(["All", "Stdout", "Stderr"]).optional(),
});

/** Kubernetes' own protocols only: WebSocket's list of them can also carry a bearer token. */
export const STREAM_PROTOCOL = /^(SPDY\/3\.1\+)?(v\d\.)?(base64\.)?(channel|portforward)\.k8s\.io$/;
const protocols = z.array(z.string().regex(STREAM_PROTOCOL)).max(20);

const upgrade = z.discriminatedUnion("to", [
  z.object({ to: z.literal("SPDY/3.1"), protocols }),
  z.object({ to: z.literal("websocket"), protocols, key: headerText }),
]);

const streams = z.object({ stdin: z.boolean(), stdout: z.boolean(), stderr: z.boolean(), tty: z.boolean() });

export const kubeletCall = z.discriminatedUnion("is", [
  z.object({ is: z.literal("log"), pod, container: label, options: logOptions }),
  z.object({ is: z.literal("exec"), pod, container: label, upgrade, streams, command: z.array(z.string()) }),
  z.object({ is: z.literal("attach"), pod, container: label, upgrade, streams }),
  z.object({ is: z.literal("portforward"), pod, upgrade, ports: z.array(z.string().regex(/^\d{1,5}$/)) }),
  z.object({ is: z.literal("metrics"), node: name }),
  z.object({ is: z.literal("summary"), node: name, onlyCpuAndMemory: z.boolean() }),
]);

export type KubeletCall = z.infer<typeof kubeletCall>;
export type PodCall = Extract<KubeletCall, { pod: unknown }>;
export type NodeCall = Extract<KubeletCall, { node: unknown }>;
export type Upgrade = z.infer<typeof upgrade>;

/** What a kubelet and an API server take for a request's URL and headers together. A command travels in the URL. */
export const MAX_REQUEST_BYTES = 2 ** 20;
export const TOO_LONG =
  "the request is too long: Kubernetes takes 1 MiB, with the command URL-encoded. Send a long script on standard input";

export const KUBELET = channelOperation("kubelet", kubeletCall);

const head = z.union([
  z.object({ status: z.literal(200) }),
  z.object({ status: z.literal(101), protocol: headerText.optional(), accept: headerText.optional() }),
  z.object({ status: z.int().min(400).max(599), message: z.string() }),
]);

export type Head = z.infer<typeof head>;

const MAX_HEAD_BYTES = 64 * 1024;

export function headLine(value: Head): string {
  return `${JSON.stringify(value)}\n`;
}

/** Leaves what follows the line in the stream. */
export async function readHead(stream: Readable): Promise<Head> {
  let seen = Buffer.alloc(0);
  for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
    seen = Buffer.concat([seen, chunk]);
    const end = seen.indexOf("\n");
    if (end < 0 && seen.length > MAX_HEAD_BYTES) break;
    if (end < 0) continue;
    if (end + 1 < seen.length) stream.unshift(seen.subarray(end + 1));
    const parsed = head.safeParse(JSON.parse(seen.toString("utf8", 0, end)));
    if (parsed.success) return parsed.data;
    break;
  }
  throw new Error("the other side's answer is malformed");
}
