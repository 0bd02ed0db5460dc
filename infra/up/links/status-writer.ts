import { LINK_REASON, type LinkObject, type LinkStatus, readyConditionOf } from "../../../shared/config/links/mod.ts";
import type { Logger } from "../../../shared/diagnostics/mod.ts";
import { sameJson } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import { involved, TIMERS, warningEvent } from "../../../shared/policy/mod.ts";
import { conditionsFor, type Readiness } from "./readiness.ts";

/** A field that is unset stays as it is. */
export type Details = Pick<LinkStatus, "mirrors" | "clusterId" | "tenantRights">;

/** Keeps one Link's status, and records an Event for each new reason. */
export class StatusWriter {
  readonly #client: KubeClient;
  readonly #log: Logger;
  #written?: { said: unknown; at: number };
  #unknownSince?: number;

  constructor(client: KubeClient, log: Logger) {
    this.#client = client;
    this.#log = log;
  }

  async write(object: LinkObject, readiness: Readiness, details: Details): Promise<void> {
    const { generation, resourceVersion } = object.metadata;
    const now = performance.now();
    this.#unknownSince = readiness.status === "Unknown" ? (this.#unknownSince ?? now) : undefined;
    // A restart of podferry is no news.
    if (readyConditionOf(object) && now - (this.#unknownSince ?? -Infinity) < TIMERS.linkPatienceMs) return;

    const known = Object.fromEntries(Object.entries(details).filter(([, value]) => value !== undefined));
    const conditions = conditionsFor(object, readiness, new Date());
    const status = { ...object.status, ...known, observedGeneration: generation, conditions };
    if (sameJson(status, object.status)) return;
    // Another replica that sees it otherwise has written since. The two must not race.
    const said = [generation, readiness, known];
    if (this.#written && sameJson(this.#written.said, said) && now - this.#written.at < TIMERS.linkPatienceMs) return;

    await this.#client.patch(
      object,
      { metadata: { resourceVersion }, status },
      { subresource: "status", discard: true },
    );
    this.#written = { said, at: now };
    const before = object.status?.conditions?.find(({ type }) => type === "Ready");
    if (readiness.status !== "Unknown" && before?.reason !== readiness.reason)
      await this.#recordEvent(object, readiness);
  }

  async #recordEvent(object: LinkObject, { reason, message }: Readiness): Promise<void> {
    const isNormal = reason === LINK_REASON.running || reason === LINK_REASON.deleting;
    this.#log[isNormal ? "info" : "warn"](`the Link ${object.metadata.name} is ${reason}: ${message}`);
    const event = warningEvent(involved(object), { reason, message }, new Date());
    const metadata = {
      namespace: object.metadata.namespace,
      name: `${object.metadata.name}.${Date.now().toString(16)}`,
    };
    await this.#client.create({ ...event, metadata, type: isNormal ? "Normal" : "Warning" }, { discard: true });
  }
}
