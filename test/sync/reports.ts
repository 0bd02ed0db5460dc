import type { Finding } from "../../infra/commands/check/mod.ts";
import type { Status } from "../../infra/commands/status/mod.ts";
import { EVENT, type KubeObject } from "../../shared/k8s/mod.ts";
import { type Scene, until } from "../support/mod.ts";

export async function statusOf(scene: Scene, ...flags: string[]): Promise<Status> {
  return JSON.parse((await scene.cli("status", "-o", "json", ...flags)).stdout);
}

export async function findingsOf(scene: Scene, ...flags: string[]): Promise<(Finding & { subject: string })[]> {
  return JSON.parse((await scene.cli("check", "-o", "json", ...flags)).stdout);
}

/** Waits until a tenant's object has an Event with that reason, and returns its message. */
export function eventOn({ tenant }: Scene, { metadata }: KubeObject, reason: string): Promise<string> {
  const query = { namespace: metadata.namespace, fieldSelector: `involvedObject.uid=${metadata.uid},reason=${reason}` };
  return until(`${metadata.name} has the Event ${reason}`, async () => (await tenant.list(EVENT, query))[0]?.message);
}
