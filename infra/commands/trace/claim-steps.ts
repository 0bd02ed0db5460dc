import { EVENT, isKind, type KubeObject, sameKind, VOLUME_CLAIM } from "../../../shared/k8s/mod.ts";
import { type CloudEvent, clusterOf, isDeletion, SYNC_VERDICT } from "../../../shared/protocol/mod.ts";
import { explained } from "../history/mod.ts";
import { type ClaimTrace, describeClaim } from "./claims.ts";
import type { Step } from "./timeline.ts";

/** What the history has of one claim and its host claim. The events of an earlier claim of that name are skipped. */
export function stepsOfClaim(claim: ClaimTrace, tenant: string, events: CloudEvent[]): Step[] {
  const steps: Step[] = [];
  const lastByTopic = new Map<string, string>();
  for (const event of events) {
    const cluster = clusterOf(event);
    const side = cluster === tenant ? "tenant" : "host";
    const what = side === "tenant" ? inTenant(event, claim) : onHost(event, claim);
    // Each link that has storage carries the same event of the tenant's.
    const topic = `${cluster} ${event.data.kind}`;
    if (!what || lastByTopic.get(topic) === what) continue;
    lastByTopic.set(topic, what);
    steps.push({ time: event.time, cluster, side, what, milestones: [] });
  }
  return steps;
}

function inTenant(event: CloudEvent, { name, uid }: ClaimTrace): string | undefined {
  const { data } = event;
  return sameKind(VOLUME_CLAIM, data) && data.metadata.uid === uid
    ? `claim ${name}: ${describeClaim(data)}`
    : undefined;
}

function onHost(event: CloudEvent, { name, uid, volumeName }: ClaimTrace): string | undefined {
  const data: KubeObject = event.data;
  if (sameKind(VOLUME_CLAIM, data) && data.metadata.name === volumeName) {
    return `host claim for ${name}: ${isDeletion(event) ? "deleted" : describeClaim(data)}`;
  }
  if (isDeletion(event)) return undefined;
  if (isKind(SYNC_VERDICT, data) && data.about.uid === uid) return `claim ${name} held up: ${explained(data)}`;
  const isWarning = isKind(EVENT, data) && data.type === "Warning" && data.involvedObject?.name === volumeName;
  return isWarning ? `host claim for ${name}: warning: ${explained(data)}` : undefined;
}

/** The claim, with the host's own word on why it waits, where that still stands. */
export function withVerdict(claim: ClaimTrace, events: CloudEvent[]): ClaimTrace {
  const last = events.findLast(({ data }) => isKind(SYNC_VERDICT, data) && data.about.uid === claim.uid);
  if (!claim.waitingFor || !last || isDeletion(last) || !isKind(SYNC_VERDICT, last.data)) return claim;
  return { ...claim, waitingFor: `the claim ${claim.name}: ${explained(last.data)}` };
}
