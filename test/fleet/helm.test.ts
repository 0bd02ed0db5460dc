import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse, parseAllDocuments, stringify } from "yaml";
import { clusterPermissions, type Rule, rbacManifests } from "../../infra/commands/rbac/mod.ts";
import { loadFunctions } from "../../infra/hosting/load-functions.ts";
import { loadConfig } from "../../shared/config/mod.ts";
import { type Result, ROOT, type Scene, test } from "../support/mod.ts";

interface Manifest {
  kind: string;
  metadata: { namespace?: string };
  rules?: Rule[];
  data?: Record<string, string>;
}

const kubelet = { listen: "0.0.0.0:10250", advertise: "10.96.0.20", tls: { signerName: "example.test/serving" } };
const SETUPS = {
  "the defaults": { cluster: "host", nats: { storage: "1Gi" } },
  "a tenant alone, with the kubelet API and an existing NATS": {
    cluster: "dev",
    ownSideOnly: true,
    config: {
      nats: { url: "tls://nats.example:4222" },
      clusters: { dev: { kubelet } },
      links: [{ tenant: "dev", host: "east" }],
    },
  },
  "a cluster on both sides": {
    cluster: "east",
    config: {
      clusters: { dev: { kubelet } },
      linkDefaults: { host: "east" },
      links: [{ tenant: "dev" }, { tenant: "east", host: "west" }],
    },
  },
};

async function render({ workspace, namespace }: Scene, values: object, ...command: string[]): Promise<Result> {
  const file = workspace.write("values.yaml", stringify(values));
  const args = [
    ...(command.length > 0 ? command : ["template"]),
    "podferry",
    join(ROOT, "infra/helm"),
    "--namespace",
    namespace,
    "--values",
    file,
  ];
  return workspace.run(await workspace.lab.program("helm"), args).exited;
}

/** Each single thing that the roles allow. */
function grantsOf(manifests: Manifest[]): Set<string> {
  return new Set(
    manifests.flatMap(({ metadata, rules = [] }) =>
      rules.flatMap(({ apiGroups, resources, resourceNames, verbs }) =>
        resources.flatMap((resource) =>
          verbs.map((verb) => [metadata.namespace, apiGroups, resource, resourceNames, verb].join(" ")),
        ),
      ),
    ),
  );
}

test("an API server accepts the chart, whose config loads and whose RBAC is the least", async ({ scene, expect }) => {
  const s = await scene({ nodes: 0 });
  // The API server warns of a workload whose pods would break this level.
  await s.kubectl(s.tenant, "label", "namespace", s.namespace, "pod-security.kubernetes.io/warn=restricted");
  for (const [setup, values] of Object.entries(SETUPS)) {
    const { stdout, stderr } = await render(s, values);
    expect(stderr, setup).toBe("");
    const manifests: Manifest[] = parseAllDocuments(stdout).flatMap((document) => document.toJS() ?? []);
    const flags = ["--dry-run=server", "--validate=strict", "--warnings-as-errors", "--namespace="];
    const applied = await s.kubectl(s.tenant, "create", "-f", s.workspace.write("rendered.yaml", stdout), ...flags);
    expect(applied, setup).toMatchObject({ code: 0, stderr: "" });

    const text = manifests.find(({ data }) => data?.["podferry.yaml"])?.data?.["podferry.yaml"] ?? "";
    const config = loadConfig(s.workspace.write("chart.yaml", text), { PODFERRY_NATS_PASSWORD: "secret" });
    const least = clusterPermissions(config, await loadFunctions(config), values.cluster);
    expect(grantsOf(manifests), setup).toEqual(grantsOf(rbacManifests(least, "any", { kind: "User", name: "any" })));
  }

  expect((await render(s, { cluster: "elsewhere" })).stderr).toContain("in none of config.links");
  expect((await render(s, { ownSideOnly: true })).stderr).toContain("needs config.nats.url");
});

test("the chart's note says how to grant what a sync needs, and that is then the least", async ({ scene, expect }) => {
  const s = await scene({ nodes: 0 });
  const file = join(ROOT, "examples/cert-manager/podferry.yaml");
  const { links } = parse(readFileSync(file, "utf8"));
  const config = loadConfig(file);
  for (const cluster of ["dev", "east"]) {
    const { rbac } = parse((await s.cli("rbac", "--config", file, "--cluster", cluster, "-o", "helm")).stdout);
    const { stdout } = await render(s, { cluster, config: { links }, rbac });
    const manifests: Manifest[] = parseAllDocuments(stdout).flatMap((document) => document.toJS() ?? []);
    const least = clusterPermissions(config, await loadFunctions(config), cluster);
    expect(grantsOf(manifests), cluster).toEqual(grantsOf(rbacManifests(least, "any", { kind: "User", name: "any" })));
  }

  const install = ["install", "--dry-run=client", "--kubeconfig", s.host.kubeconfig];
  const { stdout, stderr } = await render(s, { cluster: "east", config: { links } }, ...install);
  expect(stdout, stderr).toMatch(/NOTES:.*is empty.*podferry rbac --cluster east -o helm/s);
});
