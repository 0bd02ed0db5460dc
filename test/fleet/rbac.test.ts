import { parseAllDocuments } from "yaml";
import { type SceneCluster, test, useTimers } from "../support/mod.ts";
import { runMainJob } from "./main-job.ts";

useTimers({ leaseRenewalMs: 2000 });

async function may(cluster: SceneCluster, user: string, resourceAttributes: object): Promise<boolean> {
  const path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
  const body = { spec: { user, resourceAttributes } };
  return (await cluster.request<{ status: { allowed: boolean } }>("POST", path, { body })).status.allowed;
}

test("the main job needs no more than `podferry rbac` prints, which is what a scene has", async ({ scene, expect }) => {
  const s = await scene();
  const user = `podferry-${s.id}`;
  const up = s.up();
  await runMainJob(s);
  expect(up.output()).not.toMatch(/forbidden/i);

  for (const cluster of [s.tenant, s.host]) {
    const { stdout } = await s.cli("rbac", "--cluster", cluster.name, "--name", user, "--user", user);
    const manifests = parseAllDocuments(stdout).map((document) => document.toJS());
    expect(manifests.map(({ kind }) => kind)).toContain("ClusterRoleBinding");
    for (const manifest of manifests) expect(await cluster.get(manifest, manifest.metadata)).toMatchObject(manifest);
  }
  expect(await may(s.host, user, { verb: "create", resource: "pods" })).toBe(true);
  expect(await may(s.host, user, { verb: "create", resource: "pods", subresource: "exec" })).toBe(false);
  expect(await may(s.host, user, { verb: "patch", resource: "nodes" })).toBe(false);
  expect(await may(s.tenant, user, { verb: "create", resource: "pods" })).toBe(false);
  expect(await may(s.tenant, user, { verb: "patch", resource: "secrets" })).toBe(false);
});
