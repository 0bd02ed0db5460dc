import { expect, test } from "vitest";
import { type PodParts, sampleLink, samplePod } from "../../test/support/samples.ts";
import { NODE, type Node, type PodSpec, parseSelector } from "../k8s/mod.ts";
import { LABEL, REASON, TAINT } from "../protocol/mod.ts";
import { whyNotForwarded, withOwnPatch } from "./forwarding.ts";
import type { PodPolicy } from "./link.ts";

const ownerReferences = [{ apiVersion: "apps/v1", kind: "DaemonSet", name: "agent", uid: "1", controller: true }];
const system = { namespace: "kube-system" };
const plain: Node = { ...NODE, metadata: { name: "n1" } };
const optIn: Node = { ...plain, spec: { taints: [{ key: TAINT.optIn, effect: "NoSchedule" }] } };
const daemon = (key?: string): PodParts => ({
  metadata: { ownerReferences },
  spec: { tolerations: [{ key, operator: "Exists" }] },
});

const scheduled = (spec: Partial<PodSpec>): PodParts => ({
  spec: { tolerations: [{ operator: "Exists" }], ...spec },
  status: { conditions: [{ type: "PodScheduled", status: "True" }] },
});
const requiring = (operator: string): PodParts => {
  const nodeSelectorTerms = [{ matchExpressions: [{ key: LABEL.host, operator, values: ["east"] }] }];
  return scheduled({
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
  });
};

test.each<[string, PodParts, Partial<PodPolicy>, Node, string?]>([
  ["in a selected namespace", {}, { namespaces: parseSelector("team=ml") }, plain],
  ["in another namespace", {}, { namespaces: parseSelector("team=web") }, plain, "pods.namespaces"],
  ["that runs already", { status: { phase: "Running" } }, { namespaces: parseSelector("team=web") }, plain],
  ["that failed without running", { status: { phase: "Failed" } }, { namespaces: parseSelector("a=b") }, plain, "a=b"],
  [
    "that ran and failed",
    { status: { phase: "Failed", startTime: "then" } },
    { namespaces: parseSelector("a=b") },
    plain,
  ],
  ["of kube-system", { metadata: system }, {}, plain],
  ["of a system DaemonSet", { metadata: { ...system, ownerReferences } }, {}, plain, "pods.systemDaemonSets"],
  ["of an allowed system DaemonSet", { metadata: { ...system, ownerReferences } }, { systemDaemonSets: true }, plain],
  ["of a DaemonSet that tolerates everything", daemon(), {}, optIn, TAINT.optIn],
  ["of a DaemonSet that opts in", daemon(TAINT.optIn), {}, optIn],
  ["with a preset node", {}, {}, optIn],
  ["that tolerates everything", scheduled({}), {}, optIn, TAINT.optIn],
  ["that tolerates everything, on a mirror with no opt-in", scheduled({}), {}, plain],
  ["that tolerates everything and ran there", { ...scheduled({}), status: { phase: "Running" } }, {}, optIn],
  ["that tolerates the taint by its key", scheduled({ tolerations: [{ key: TAINT.optIn }] }), {}, optIn],
  ["that selects the host", scheduled({ nodeSelector: { [LABEL.host]: "east" } }), {}, optIn],
  [
    "of a DaemonSet that selects the host",
    { ...daemon(), spec: { nodeSelector: { [LABEL.host]: "east" } } },
    {},
    optIn,
  ],
  ["that requires the host", requiring("In"), {}, optIn],
  ["that only avoids a host", requiring("NotIn"), {}, optIn, TAINT.optIn],
])("a pod %s", (_, parts, pods, mirror, cause = undefined) => {
  const why = whyNotForwarded(samplePod(parts), { mirror, namespaceLabels: { team: "ml" } }, sampleLink({ pods }));
  expect(why).toEqual(cause && expect.stringContaining(cause));
});

const patched = (patch: string, patchAnnotation = true) =>
  withOwnPatch(
    samplePod({ metadata: { annotations: { "podferry.dev/patch": patch } }, spec: { serviceAccountName: "own" } }),
    sampleLink({ pods: { patchAnnotation } }),
  );

test("a pod's own patch counts only where the link allows it, and leaves its name, node and account alone", () => {
  const patch = "{ metadata: { name: b, uid: b }, spec: { nodeName: b, serviceAccountName: b, hostname: b } }";
  expect(patched(patch, false).spec.hostname).toBeUndefined();
  expect(patched(patch)).toMatchObject({
    metadata: { name: "web", uid: "tenant-uid" },
    spec: { nodeName: "n1", serviceAccountName: "own", hostname: "b" },
  });
});

test.each([
  ["spec: [", "line 1"],
  ["spec: { containers: [{ name: app, $patch: delete }] }", "no container"],
  ["spec: { tolerations: 5 }", "tolerations"],
  ["spec: { volumes: data }", "volumes"],
  ["spec: { containers: [{ name: app, envFrom: [login] }] }", "envFrom"],
  ["spec: { volumes: [{ name: v, projected: { sources: { secret: x } } }] }", "sources"],
  ["spec: { volumes: [{ name: v, secret: { secretName: [x] } }] }", "secretName"],
  ["metadata: { labels: [a] }", "labels"],
])("the patch %s is refused", (patch, cause) => {
  const refusal = { reason: REASON.invalidPatch, message: expect.stringContaining(cause) };
  expect(() => patched(patch)).toThrow(expect.objectContaining(refusal));
});
