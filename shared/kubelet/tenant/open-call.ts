import { type Bus, BusUnavailable, type Channel, openChannel } from "../../bus/mod.ts";
import type { LinkConfig } from "../../policy/mod.ts";
import { KUBELET, type KubeletCall } from "../protocol.ts";
import { Rejection } from "../rejection.ts";

/** Nobody on the host's side has taken the call. */
export class HostUnreachable extends Rejection {}

/** Hands a call to the host's side, which answers on the channel. */
export async function openCall(bus: Bus, link: LinkConfig, call: KubeletCall): Promise<Channel> {
  const size = Buffer.byteLength(JSON.stringify(call));
  const { maxPayload } = bus.server;
  if (size > maxPayload) {
    const fix = "send a long script on standard input, or raise its max_payload";
    throw new Rejection(431, `the command takes ${size} bytes, and NATS carries ${maxPayload}: ${fix}`);
  }
  try {
    return await openChannel(bus, link, KUBELET, call);
  } catch (error) {
    if (!(error instanceof BusUnavailable)) throw error;
    const cause = bus.connected ? "its podferry or its API server is down" : error.message;
    throw new HostUnreachable(502, `podferry cannot reach ${link.host}: ${cause}`);
  }
}
