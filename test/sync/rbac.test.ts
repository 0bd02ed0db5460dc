import { join } from "node:path";
import { stringify } from "yaml";
import { loadConfig } from "../../shared/config/mod.ts";
import { listedKinds } from "../../shared/sdk/sync/listed-sync.ts";
import { test } from "../support/mod.ts";

const LISTED = {
  apiVersion: "provisioning.example.test/v1alpha1",
  kind: "DatabaseCactus",
  plural: "databasecacti",
  returns: [{ kind: "ConfigMap", nameAt: "spec.settings" }],
};

test("rbac --function names a sync's parts, and prints the rights of each", async ({ workspace, expect }) => {
  const links = [{ tenant: "dev", host: "east", sync: [LISTED] }];
  workspace.write("podferry.yaml", stringify({ clusters: { dev: {}, east: {} }, links }));
  const rbac = (cluster: string, name: string) =>
    workspace.podferry(["rbac", "--cluster", cluster, "--function", name]).exited;
  const [sync = ""] = listedKinds(loadConfig(join(workspace.folder, "podferry.yaml")).links).keys();

  const [onHost, inTenant, returning] = await Promise.all([
    rbac("east", sync),
    rbac("dev", sync),
    rbac("dev", `${sync}-return-configmap`),
  ]);
  expect(onHost).toMatchObject({ code: 0, stdout: expect.stringContaining("databasecacti") });
  expect(onHost.stderr).toContain(`these run in east: ${sync}-grant-configmap\n`);
  expect(inTenant).toMatchObject({ code: 2, stderr: expect.stringContaining(`${sync}-return-configmap`) });
  expect(returning.code, "its roles' name is cut to fit").toBe(0);
  expect(returning.stdout).toMatch(/configmaps.*databasecacti/s);
});
