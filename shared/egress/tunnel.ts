import { once } from "node:events";
import { connect } from "node:net";
import { messageOf } from "../diagnostics/mod.ts";
import { keyOf } from "../k8s/mod.ts";
import { HostUnreachable } from "../kubelet/tenant/open-call.ts";
import type { Caller } from "./caller.ts";
import type { Timeouts } from "./open-port-forward.ts";
import type { PortForward } from "./port-forward.ts";
import type { Backend, Route } from "./route.ts";
import type { Target } from "./target.ts";

export interface Upstreams {
  open(backend: Backend, timeouts: Timeouts): Promise<PortForward>;
  warn(problem: string): void;
}

/** An API server gives a webhook 10 s by default, which must leave time for another pod, or to say why not. */
const FAILOVER_MS = 3000;
const LAST_TRY_MS = 8000;
const CONNECT_MS = 20_000;
/** How containerd, CRI-O and cri-dockerd say that nothing listens on the port. */
const NEVER_CONNECTED = /failed to connect|connection refused/i;

/** Joins the caller to the first of the route's backends that works, or to the target itself. It throws if none does. */
export async function tunnel(caller: Caller, target: Target, route: Route, upstreams: Upstreams): Promise<void> {
  let left = route.backends;
  let failure = "the caller has hung up";
  while (left[0] && !caller.isGone) {
    const backend = left[0];
    left = left.slice(1);
    const elsewhere = left.filter(({ link }) => link !== backend.link);
    const timeoutBefore = (others: Backend[]): number =>
      others.length > 0 || route.direct ? FAILOVER_MS : LAST_TRY_MS;
    const timeouts = { hostMs: timeoutBefore(elsewhere), podMs: timeoutBefore(left) };
    try {
      return await forward(caller, await upstreams.open(backend, timeouts));
    } catch (error) {
      failure = `pod ${keyOf(backend.pod)}, port ${backend.port}: ${messageOf(error)}`;
      upstreams.warn(failure);
      if (error instanceof HostUnreachable) left = elsewhere;
    }
  }
  if (!route.direct || caller.isGone) throw new Error(failure);
  await dialDirectly(caller, target);
}

/**
 * A kubelet accepts a port-forward before it dials the pod, so a closed port shows only after the caller has begun to
 * send. This throws where it does no harm to send that again to another pod.
 */
async function forward(caller: Caller, upstream: PortForward): Promise<void> {
  await caller.join(upstream, { canHalfClose: false });
  upstream.destroy();
  const { failure } = upstream;
  const hadNoEffect = failure !== undefined && (caller.hasSentNoRequest || NEVER_CONNECTED.test(failure));
  if (hadNoEffect && caller.canRepeat) throw new Error(failure);
  caller.end(upstream);
}

async function dialDirectly(caller: Caller, { host, port }: Target): Promise<void> {
  const options = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 };
  const upstream = connect({ host, port, ...options }).on("error", () => {});
  const timer = setTimeout(() => upstream.destroy(new Error("it did not answer in time")), CONNECT_MS).unref();
  try {
    await once(upstream, "connect");
  } catch (error) {
    // A name with several addresses fails with a code and no message.
    const cause = messageOf(error) || (error as NodeJS.ErrnoException).code;
    throw new Error(`it leads to no Ready forwarded pod that answers, and podferry cannot dial it: ${cause}`);
  } finally {
    clearTimeout(timer);
  }
  await caller.join(upstream, { canHalfClose: true });
  caller.end(upstream);
}
