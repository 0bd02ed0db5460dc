import type { PodSpec } from "podferry/k8s";
import { REASON } from "podferry/policy";
import { expect, test } from "vitest";
import { samplePod } from "../../test/support/samples.ts";
import { refuseDroppedSafeguards, safeguardsOf } from "./safeguards.ts";

const volumeMounts = [{ name: "data", mountPath: "/data", recursiveReadOnly: "Enabled" }];

test.each<[string, Partial<PodSpec>]>([
  ["spec.hostUsers", { hostUsers: false }],
  ["spec.resources.limits.cpu", { resources: { limits: { cpu: "1" } } }],
  ["spec.securityContext.supplementalGroupsPolicy", { securityContext: { supplementalGroupsPolicy: "Strict" } }],
  ["spec.containers[app].volumeMounts[/data].recursiveReadOnly", { containers: [{ name: "app", volumeMounts }] }],
])("a host that drops %s refuses the pod by that name", (field, spec) => {
  const wanted = samplePod({ spec });
  expect(() => refuseDroppedSafeguards(wanted, wanted, "east")).not.toThrow();
  expect(() => refuseDroppedSafeguards(wanted, samplePod(), "east")).toThrow(
    expect.objectContaining({ reason: REASON.fieldNotSupported, message: expect.stringContaining(field) }),
  );
});

test("a pod that asks only for the defaults needs no dry run", () => {
  const spec = { hostUsers: true, resources: {}, securityContext: { supplementalGroupsPolicy: "Merge" } };
  expect(safeguardsOf(samplePod({ spec }))).toEqual([]);
});
