import { randomBytes } from "node:crypto";
import type { Bus } from "../bus/mod.ts";
import { type KubeletCall, readHead } from "../kubelet/protocol.ts";
import { Rejection } from "../kubelet/rejection.ts";
import { openCall } from "../kubelet/tenant/open-call.ts";
import { PortForward, PROTOCOL } from "./port-forward.ts";
import type { Backend } from "./route.ts";

/**
 * Asks the host's side for the same port-forward as `kubectl` would, which every release serves. That side is given a
 * pod and its UID, never an address. The signal ends only the wait.
 */
export async function openPortForward(bus: Bus, backend: Backend, signal: AbortSignal): Promise<PortForward> {
  const { link, pod, port } = backend;
  const key = randomBytes(16).toString("base64");
  const call: KubeletCall = {
    is: "portforward",
    pod,
    ports: [String(port)],
    upgrade: { to: "websocket", protocols: [PROTOCOL], key },
  };
  const opening = openCall(bus, link, call);
  const answer = opening.then(async (channel) => ({ channel, head: await readHead(channel) }));
  const givenUp = new Promise<never>((_, reject) => {
    signal.addEventListener("abort", () => reject(new Rejection(504, `${link.host} did not answer in time`)));
  });
  try {
    const { channel, head } = await Promise.race([answer, givenUp]);
    if ("message" in head) throw new Error(withFix(head.message, link.host));
    if (head.status !== 101) throw new Error(`${link.host} did not upgrade the connection to a WebSocket`);
    return new PortForward(channel);
  } catch (error) {
    opening.then((channel) => channel.destroy()).catch(() => {});
    throw error;
  }
}

function withFix(message: string, host: string): string {
  if (!message.includes('"pods/portforward"')) return message;
  return `${message}. Apply what "podferry rbac --cluster ${host} --egress" prints, or --kubelet in an older release`;
}
