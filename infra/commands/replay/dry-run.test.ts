import { expect, test } from "vitest";
import { configFromFlags } from "../../../shared/config/mod.ts";
import { CONFIG_MAP, NAMESPACE, POD, SECRET } from "../../../shared/k8s/mod.ts";
import { hostNamespace } from "../../../shared/policy/mod.ts";
import { type CloudEvent, envelopeOf, LABEL, REFERENCE } from "../../../shared/protocol/mod.ts";
import { FUNCTION_DEFAULTS } from "../../../shared/routing/mod.ts";
import type { SyncFunction } from "../../../shared/sdk/mod.ts";
import { BUILT_INS } from "../../hosting/built-ins.ts";
import { createLogger } from "../../up/logger.ts";
import { DryRun } from "./dry-run.ts";
import { renderWrite, type WriteFormat } from "./render-write.ts";
import { Routes } from "./routes.ts";

const { links } = configFromFlags({ tenant: "dev", host: "east" });
const WIDGET = { apiVersion: "example.test/v1", kind: "Widget" };
const home = hostNamespace("dev", "shop");

function event(cluster: string, object: object, link?: string): CloudEvent {
  const { metadata, ...fields } = object as CloudEvent["data"];
  const data = { ...fields, metadata: { namespace: "shop", uid: "u1", resourceVersion: "1", ...metadata } };
  return { ...envelopeOf(data, "changed", { cluster, link, time: new Date(0) }), data };
}

async function replayed(definition: SyncFunction, events: CloudEvent[], format: WriteFormat = "line") {
  const lines: string[] = [];
  const run = new DryRun(
    new Routes({ name: "fn", version: "1", definition, ...FUNCTION_DEFAULTS }, links),
    undefined,
    {
      onWrite: async (write, call) => void lines.push(...renderWrite(write, call, format)),
      onFailure: (_cause, message) => void lines.push(`failed: ${message}`),
    },
    createLogger("error"),
  );
  for (const each of events) await run.take(each);
  return lines.map((line) => line.replace(/^1970\S+ +/, "").replaceAll("  ", " "));
}

const pod = { ...POD, metadata: { name: "web" }, spec: { nodeName: "n1", containers: [{ name: "app", image: "a" }] } };

test("a recording that begins late still forwards a new pod, once", async () => {
  const bound = event("dev", pod, "dev:east");
  expect(await replayed(BUILT_INS["pod-forward"], [bound, bound])).toEqual([
    `east create Namespace ${home}`,
    `east create Pod ${home}/web`,
  ]);
});

test("a pod whose twin is older than the recording is not taken for an orphan", async () => {
  const running = { ...pod, status: { phase: "Running" } };
  const hostPod = { ...running, metadata: { name: "web", labels: { [LABEL.tenantUid]: "u0" } } };
  expect(await replayed(BUILT_INS["pod-forward"], [event("east", hostPod, "dev:east")])).toEqual([]);
  expect(await replayed(BUILT_INS["status-reflect"], [event("dev", running, "dev:east")])).toEqual([]);
});

test("a key that waits is called again when what it read changes, and sees only what had happened", async () => {
  const patient: SyncFunction = {
    on: [{ side: "tenant", ...WIDGET }],
    writes: "tenant",
    async handle({ data }, { tenant, target }) {
      const { object } = await tenant.get(POD, { namespace: "shop", name: "web" });
      if (!object) return { waitingFor: "the pod" };
      await target.patch(data, { spec: { node: object.spec.nodeName } });
    },
  };
  const widget = event("dev", { ...WIDGET, metadata: { name: "w" }, spec: { node: "none", size: 1 } });
  expect(await replayed(patient, [widget])).toEqual([]);
  expect(await replayed(patient, [widget, event("dev", pod, "dev:east")], "diff")).toEqual([
    "dev patch Widget shop/w",
    "  spec:",
    " -  node: none",
    " +  node: n1",
  ]);
});

test("a write into a terminating namespace is shown like any other", async () => {
  const note: SyncFunction = {
    on: [{ side: "tenant", ...NAMESPACE }],
    writes: "tenant",
    handle: (_event, { target }) => target.apply({ ...CONFIG_MAP, metadata: { namespace: "shop", name: "note" } }),
  };
  const metadata = { namespace: undefined, name: "shop", deletionTimestamp: "2026-01-01T00:00:00Z" };
  expect(await replayed(note, [event("dev", { ...NAMESPACE, metadata })])).toEqual(["dev apply ConfigMap shop/note"]);
});

test.for(["diff", "json"] as const)("a cluster's event reaches its link, and %s hides a Secret", async (format) => {
  const leaky: SyncFunction = {
    on: [{ side: "tenant", ...WIDGET }],
    writes: "host",
    async handle({ data: { metadata } }, { tenant, target }) {
      const { object: source } = await tenant.get(SECRET, metadata);
      const names = { namespace: "shop", name: "copy", annotations: { last: "hunter2" } };
      await target.apply({ ...SECRET, metadata: names, data: source?.data, stringData: { password: "hunter2" } });
    },
  };
  const text = (await replayed(leaky, [event("dev", { ...WIDGET, metadata: { name: "w" } })], format)).join("\n");
  expect(text).toMatch(new RegExp(`${home}.*copy(?=.*placeholder).*password`, "s"));
  expect(text).not.toContain("hunter2");
});

test.each([{}, { nodes: ["n1"], uses: { unpatched: ["required"], patched: ["required"] } }])(
  "a recording that lacks the pod's node still copies what a Reference names: %j",
  async (fields) => {
    const reference = { ...REFERENCE, metadata: { name: "secret.login" }, version: "1", ...fields };
    const lines = await replayed(BUILT_INS["config-copy"], [event("dev", reference, "dev:east")]);
    expect(lines).toContain(`east create Secret ${home}/login`);
  },
);
