import { isKind } from "../../shared/k8s/mod.ts";
import { sourceUidOf } from "../../shared/policy/mod.ts";
import type { MemoryCluster } from "../../shared/testing/memory/mod.ts";
import type { Timeline } from "./timeline.ts";
import { WIDGET, type Widget, type WidgetStatus } from "./widget.ts";

/** The host's operator for widgets. It takes its time, so it may report on a generation that is no longer the newest. */
export class Operator {
  readonly #host: MemoryCluster;
  #reports = 0;

  constructor(timeline: Timeline, host: MemoryCluster) {
    this.#host = host;
    host.onChange((change, object, before) => {
      if (change === "deleted" || !isKind(WIDGET, object)) return;
      if (object.metadata.generation === before?.metadata.generation) return;
      timeline.after(timeline.random.duration(4, 4096), () => this.#observe(object));
    });
  }

  /** Writes a new status for the generation that it has already observed. */
  reportAgain(copy: Widget): void {
    if (copy.status) this.#report(copy, copy.status);
  }

  #observe(seen: Widget): void {
    const { uid = "", generation = 0 } = seen.metadata;
    const copy = this.#host.peek(WIDGET, seen.metadata);
    if (copy?.metadata.uid !== uid || generation <= (copy.status?.observedGeneration ?? 0)) return;
    const source = sourceUidOf(seen) ?? "";
    this.#report(copy, { observedGeneration: generation, size: seen.spec.size, copy: uid, source });
  }

  #report(copy: Widget, status: Omit<WidgetStatus, "report">): void {
    this.#reports++;
    void this.#host.patch(copy, { status: { ...status, report: this.#reports } }, { subresource: "status" });
  }
}
