import type { Kind, KubeObject } from "../../shared/k8s/mod.ts";

/** The simulation's synced kind. Every change of a source, also of its spec, gives it a higher `revision` label. */
export interface Widget extends KubeObject {
  spec: { owner: string; size: number };
  status?: WidgetStatus;
}

export interface WidgetStatus {
  observedGeneration?: number;
  /** The size in the spec that the operator has seen. */
  size: number;
  /** Counts all the statuses that the operator writes, so that an older one shows. */
  report: number;
  /** The UIDs of the copy that it was written on, and of that copy's source. */
  copy: string;
  source: string;
}

export const WIDGET: Kind<Widget> = { apiVersion: "example.test/v1", kind: "Widget" };
