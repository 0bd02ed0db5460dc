import { randomBytes } from "node:crypto";
import type { Bus } from "../bus/mod.ts";
import { type KubeletCall, readHead } from "../kubelet/protocol.ts";
import { HostUnreachable, openCall } from "../kubelet/tenant/open-call.ts";
import { PortForward, PROTOCOL } from "./port-forward.ts";
import type { Backend } from "./route.ts";

export interface Timeouts {
  /** For the host's side to take the call. Between NATS accounts, only silence shows that it is down. */
  hostMs: number;
  /** From then on, for the pod's kubelet to accept. */
  podMs: number;
}

/**
 * Asks the host's side for the same port-forward as `kubectl` would, which every release serves. That side is given a
 * pod and its UID, never an address.
 */
export async function openPortForward(bus: Bus, backend: Backend, { hostMs, podMs }: Timeouts): Promise<PortForward> {
  const { link, pod, port } = backend;
  const key = randomBytes(16).toString("base64");
  const call: KubeletCall = {
    is: "portforward",
    pod,
    ports: [String(port)],
    upgrade: { to: "websocket", protocols: [PROTOCOL], key },
  };
  const opening = openCall(bus, link, call);
  try {
    const silence = `podferry cannot reach ${link.host}: its podferry or its API server does not answer`;
    const channel = await within(hostMs, opening, () => new HostUnreachable(504, silence));
    const head = await within(podMs, readHead(channel), () => new Error(`its node on ${link.host} does not answer`));
    if ("message" in head) throw new Error(withFix(head.message, link.host));
    if (head.status !== 101) throw new Error(`${link.host} did not upgrade the connection to a WebSocket`);
    return new PortForward(channel);
  } catch (error) {
    opening.then((channel) => channel.destroy()).catch(() => {});
    throw error;
  }
}

function within<T>(milliseconds: number, result: Promise<T>, lateness: () => Error): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(lateness()), milliseconds);
    result.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function withFix(message: string, host: string): string {
  if (!message.includes('"pods/portforward"')) return message;
  return `${message}. Apply what "podferry rbac --cluster ${host} --egress" prints, or --kubelet in an older release`;
}
