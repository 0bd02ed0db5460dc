import { UsageError } from "../../shared/diagnostics/mod.ts";
import { socketPathProblem } from "../../shared/egress/mod.ts";
import { type Share, tenantsOf } from "./share.ts";

/** Only the tenants that this process serves count: another site's socket is on another machine. */
export function refuseUnusableEgressSocket(share: Share): void {
  const takenBy = new Map<string, string>();
  for (const { name, egress } of tenantsOf(share)) {
    if (!egress) continue;
    const problem = socketPathProblem(egress.socket);
    if (problem) throw new UsageError(`clusters.${name}.egress.socket: ${problem}`);
    const other = takenBy.get(egress.socket);
    if (other) throw new UsageError(`${other} and ${name} both have egress.socket ${egress.socket}: give each its own`);
    takenBy.set(egress.socket, name);
  }
}
