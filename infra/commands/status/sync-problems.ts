import type { LinkConfig } from "../../../shared/policy/mod.ts";
import { otherSide, SIDES, type Side } from "../../../shared/protocol/mod.ts";
import type { Heartbeat } from "../../../shared/protocol/operations.ts";
import type { SyncProblem } from "./status.ts";

/** What the two heartbeats of a link say against its syncs and its storage. */
export function syncProblemsOf(link: LinkConfig, heartbeats: Partial<Record<Side, Heartbeat>>): SyncProblem[] {
  const problems: SyncProblem[] = [];
  for (const side of SIDES) {
    const cluster = link[side];
    const peer = link[otherSide(side)];
    const ofPeer = heartbeats[otherSide(side)];
    if (heartbeats[side]?.storage && ofPeer && !ofPeer.storage) {
      const error = `the config of ${peer} lacks it, or its podferry is too old, so no claim gets a volume`;
      const fix = `give the link "storage" in the config of ${peer}, or take it out of the config of ${cluster}`;
      problems.push({ link: link.name, sync: "storage", cluster: peer, error, fix });
    }
    for (const { name, parts, problem } of heartbeats[side]?.syncs ?? []) {
      const about = { link: link.name, sync: name };
      if (problem) {
        const fix = `"podferry check --cluster ${cluster}" names the kinds and the rights that it lacks`;
        problems.push({ ...about, cluster, error: problem, fix });
      }
      if (!ofPeer) continue;
      const peers = ofPeer.syncs?.find((each) => each.name === name);
      for (const sync of peers ? parts.filter((part) => !peers.parts.includes(part)) : [name]) {
        problems.push({ ...about, sync, cluster: peer, ...whyNotAnnounced(ofPeer, cluster, peer) });
      }
    }
  }
  return problems;
}

function whyNotAnnounced({ syncs }: Heartbeat, cluster: string, peer: string): Pick<SyncProblem, "error" | "fix"> {
  if (!syncs) {
    return { error: `${peer} runs an older podferry, which has no syncs`, fix: `upgrade podferry for ${peer}` };
  }
  return {
    error: `the config of ${peer} lacks it, so nothing is copied`,
    fix: `give the config of ${peer} the same sync entry or function, or take it out of the config of ${cluster}`,
  };
}
