import type { PodSpec } from "podferry/k8s";
import { expect, test } from "vitest";
import { samplePod } from "../../test/support/samples.ts";
import { hostVolume } from "./volumes.ts";

const as = (runAsUser?: number) => ({ name: "app", securityContext: { runAsUser } });

test.each<[Partial<PodSpec>, number | undefined]>([
  [{ securityContext: { runAsUser: 1000 } }, 0o644],
  [{ containers: [as(1000)] }, 0o644],
  [{ securityContext: { runAsUser: 0 }, containers: [as(1000)], initContainers: [as(1000)] }, 0o644],
  [{ securityContext: { runAsUser: 1000, fsGroup: 0 } }, 0o600],
  [{ securityContext: { runAsUser: 0 } }, undefined],
  [{ containers: [as(1000), as(1001)] }, undefined],
  [{ containers: [as(1000)], initContainers: [as()] }, undefined],
])("under defaultMode 0400, a token in the pod %j has the mode %s", (spec, mode) => {
  const volume = {
    name: "v",
    projected: { defaultMode: 0o400, sources: [{ serviceAccountToken: { path: "token" } }] },
  };
  expect(hostVolume(volume, samplePod({ spec })).projected?.sources?.[0]?.secret?.items).toEqual([
    { key: "v.0", path: "token", mode },
  ]);
});

test.each(["istio-ca-root-cert", "openshift-service-ca.crt"])("%s is the tenant's", (name) => {
  expect(hostVolume({ name: "v", configMap: { name } }, samplePod()).configMap).toEqual({ name: `podferry-${name}` });
});
