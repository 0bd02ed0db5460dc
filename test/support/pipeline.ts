// A bridge's pipeline whose lanes end in lists, for tests with no NATS.

import { Pipeline } from "../../shared/bridge/pipeline.ts";
import {
  isAmong,
  type Kind,
  type KubeObject,
  type Labels,
  NAMESPACE,
  type Namespace,
  NODE,
  type Node,
} from "../../shared/k8s/mod.ts";
import type { Link } from "../../shared/policy/mod.ts";
import { LABEL, type Lane } from "../../shared/protocol/mod.ts";
import {
  FUNCTION_DEFAULTS,
  lanesIn,
  type NamedFunction,
  type RoutingTable,
  watchesOf,
} from "../../shared/routing/mod.ts";
import type { SyncFunction } from "../../shared/sdk/mod.ts";
import { sampleLink } from "./samples.ts";

export const WIDGET = { apiVersion: "example.test/v1", kind: "Widget" };

export function named(name: string, definition: Partial<SyncFunction>, links?: string[]): NamedFunction {
  return { name, version: "1", links, definition: { on: [], handle() {}, ...definition }, ...FUNCTION_DEFAULTS };
}

export function linkOf(tenant: string, host: string, parts?: Parameters<typeof sampleLink>[0]): Link {
  return { ...sampleLink(parts), name: `${tenant}:${host}`, tenant, host };
}

export function mirrorOf(host: string, name = "n1"): Node {
  return { ...NODE, metadata: { name, uid: name, labels: { [LABEL.host]: host } } };
}

export function namespaceOf(name: string, labels?: Labels): Namespace {
  return { ...NAMESPACE, metadata: { name, uid: name, labels } };
}

export class RecordingPipeline extends Pipeline {
  /** Each step, as `<lane> <verb> <subject>`. */
  readonly steps: string[] = [];
  /** By `<lane> <subject>`. */
  readonly held = new Map<string, KubeObject>();

  constructor(table: RoutingTable) {
    super(table);
    for (const lane of lanesIn(table)) this.open(lane);
  }

  open(lane: Lane): void {
    const end = (verb: string, subject: string): void => {
      this.steps.push(`${lane.id} ${verb} ${subject}`);
      this.held.delete(`${lane.id} ${subject}`);
    };
    this.attach({
      lane,
      put: (subject, { object }, canWait) => {
        this.steps.push(`${lane.id} ${canWait ? "put later" : "put"} ${subject}`);
        this.held.set(`${lane.id} ${subject}`, object);
      },
      delete: (subject) => end("delete", subject),
      withdraw: (subject, departure) => end(`withdraw (${departure})`, subject),
      complete: (kind) => this.steps.push(`${lane.id} listed ${kind.kind}`),
    });
  }

  /** Marks every list complete but these. */
  listAll(...except: Kind[]): void {
    for (const { kind } of watchesOf(this.router.table)) if (!isAmong(except, kind)) this.listed(kind);
  }

  /** The steps that an action causes, of those that match. */
  stepsOf(action: () => void, pattern = /./): string[] {
    this.steps.length = 0;
    action();
    return this.steps.filter((step) => pattern.test(step));
  }
}
