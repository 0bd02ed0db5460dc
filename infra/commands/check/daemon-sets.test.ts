import { expect, test } from "vitest";
import { parse } from "yaml";
import { configFromFlags } from "../../../shared/config/mod.ts";
import { NODE, type PodSpec } from "../../../shared/k8s/mod.ts";
import { KEEP_OFF_MIRRORS, type LinkConfig } from "../../../shared/policy/mod.ts";
import { LABEL, TAINT } from "../../../shared/protocol/mod.ts";
import { DAEMON_SET, whyStuck } from "./daemon-sets.ts";

const link = configFromFlags({ tenant: "dev", host: "east" }).links[0] as LinkConfig;
const mirror = {
  ...NODE,
  metadata: { name: "n1", labels: { [LABEL.host]: "east", os: "linux" } },
  spec: { taints: [TAINT.optIn, "node.kubernetes.io/unschedulable"].map((key) => ({ key, effect: "NoSchedule" })) },
};
const everything = { tolerations: [{ operator: "Exists" }] };
const byKey = { tolerations: [{ key: TAINT.optIn, operator: "Exists" }] };
const requiring = (...nodeSelectorTerms: object[]) => ({
  ...everything,
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
});

test.for<[string, string, Partial<PodSpec>, boolean]>([
  ["tolerates nothing", "apps", {}, false],
  ["tolerates every taint", "apps", everything, true],
  ["opts in", "apps", byKey, false],
  ["opts in from kube-system", "kube-system", byKey, true],
  ["has the affinity that check prints", "apps", { ...everything, ...parse(KEEP_OFF_MIRRORS) }, false],
  ["selects other nodes", "apps", { ...everything, nodeSelector: { os: "windows" } }, false],
  ["has an empty term", "apps", requiring({}), false],
  ["has one term that fits", "apps", requiring({}, { matchExpressions: [{ key: "os", operator: "Exists" }] }), true],
  [
    "names another node",
    "apps",
    requiring({ matchFields: [{ key: "metadata.name", operator: "In", values: ["own"] }] }),
    false,
  ],
])("a DaemonSet that %s", ([, namespace, spec, isStuck]) => {
  const template = { spec: { containers: [], ...spec } };
  const daemonSet = { ...DAEMON_SET, metadata: { namespace, name: "agent" }, spec: { template } };
  expect(whyStuck(daemonSet, { link, mirrors: [mirror] }) !== undefined).toBe(isStuck);
});
