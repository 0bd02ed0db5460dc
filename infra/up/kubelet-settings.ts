import { type Logger, UsageError } from "../../shared/diagnostics/mod.ts";
import { type Share, tenantsOf } from "./share.ts";

export function refuseSharedKubeletPort(share: Share): void {
  const takenBy = new Map<string, string>();
  for (const { name, kubelet } of tenantsOf(share)) {
    if (!kubelet) continue;
    const address = `${kubelet.listen.host}:${kubelet.listen.port}`;
    const other = takenBy.get(address);
    if (other) throw new UsageError(`${other} and ${name} both have kubelet.listen ${address}: give each its own port`);
    takenBy.set(address, name);
  }
}

export function adviseOnKubelet(share: Share, log: Logger): void {
  const without = tenantsOf(share).flatMap(({ name, kubelet }) => (kubelet ? [] : [name]));
  if (without.length === 0) return;
  const setting = `clusters.${without.length === 1 ? without[0] : "<name>"}.kubelet`;
  log.info(
    `kubectl logs, exec, attach and port-forward are off in ${without.join(", ")}: ` +
      `to turn them on, set ${setting}, or pass --kubelet HOST:PORT`,
  );
}
