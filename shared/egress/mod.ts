// A tenant API server's egress selector. It reaches forwarded pods by the port-forwards of `shared/kubelet`.
import type { Task } from "../async/mod.ts";
import type { EgressOptions } from "./server.ts";

export { socketPathProblem } from "./socket-path.ts";

/** The server is loaded only where it is turned on. */
export function egressTask(options: EgressOptions): Task {
  return {
    name: "egress socket",
    run: async (signal) => (await import("./server.ts")).runEgressServer(options, signal),
  };
}
