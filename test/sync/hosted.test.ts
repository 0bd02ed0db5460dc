import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { freePort } from "../../infra/programs/mod.ts";
import { loadConfig } from "../../shared/config/mod.ts";
import { CONFIG_MAP } from "../../shared/k8s/mod.ts";
import { listedKinds } from "../../shared/sdk/sync/listed-sync.ts";
import { ownRbac } from "../functions/own-rbac.ts";
import { test } from "../support/mod.ts";
import { copyOf, define, kindOf, objectOf, reportPhase } from "./kinds.ts";

const TOKEN = "sesame";

test("a sync is served, its part is built, each under its own RBAC, and it is replayed", async ({
  scene,
  expect,
  onTestFinished,
}) => {
  const s = await scene({ nodes: 0 });
  const { tenant, host, workspace } = s;
  const widget = kindOf(s, "Widget");
  const link = { sync: [widget] };
  await define(s, [tenant, host], widget);
  const inProcess = s.writeConfig({ link }, "in-process.yaml");
  const [sync = ""] = listedKinds(loadConfig(inProcess).links).keys();
  const part = `${sync}-status`;
  const syncPort = String(await freePort());
  const partPort = String(await freePort());
  const functions = [
    { name: sync, url: `http://127.0.0.1:${syncPort}`, token: TOKEN },
    { name: part, url: `http://127.0.0.1:${partPort}`, token: TOKEN },
  ];
  s.writeConfig({ link, config: { functions } });

  const out = join(workspace.folder, "out");
  const [ofSync, ofPart, built] = await Promise.all([
    ownRbac(s, host, sync),
    ownRbac(s, tenant, part),
    s.cli("build", part, "--target", "knative", "--out", out),
  ]);
  onTestFinished(ofSync.close);
  onTestFinished(ofPart.close);
  expect(built.code, built.stderr).toBe(0);

  // The bundle runs on what its manifests mount.
  const manifests = parseAllDocuments(readFileSync(join(out, "knative.yaml"), "utf8")).map((each) => each.toJS());
  const { data } = manifests.find(({ kind }) => kind === CONFIG_MAP.kind);
  const bundle = workspace.run(process.execPath, [join(out, "function.mjs")], {
    PORT: partPort,
    KUBECONFIG: ofPart.kubeconfig,
    PODFERRY_CONFIG: workspace.write("mounted.yaml", data["podferry.yaml"]),
    PODFERRY_SECRETS: join(workspace.write(`secrets/podferry-${part}-token`, TOKEN), ".."),
  });
  const clusters = { [tenant.name]: {}, [host.name]: { kubeconfig: ofSync.kubeconfig } };
  const ownConfig = s.writeConfig({ link, config: { clusters, functions } }, "served.yaml");
  const served = s.start("serve", sync, "--port", syncPort, "--config", ownConfig);
  const up = s.up();
  await Promise.all([served.says("serving"), bundle.says("serving")]);

  const source = await tenant.create(objectOf(s, widget, "first", { colour: "red" }));
  await reportPhase(s, source, "Built");
  expect([...ofSync.forbidden(), ...ofPart.forbidden()]).toEqual([]);
  expect(ofSync.unused()).not.toContain("create widgets");
  expect(ofPart.unused()).not.toContain("patch widgets/status");

  // With the function gone, a change waits, and a replay carries it.
  await served.stop("SIGKILL");
  await tenant.patch(source, { spec: { colour: "blue" } });
  await up.says(new RegExp(`"function":"${sync}".*${source.metadata.name}.*cannot reach`));
  const replay = (...flags: string[]) => s.cli("replay", sync, "--config", inProcess, ...flags);
  expect((await replay()).stdout).toContain("colour: blue");
  expect((await copyOf(s, source)).spec).toEqual({ colour: "red" });
  expect(await replay("--apply")).toMatchObject({ code: 0 });
  expect((await copyOf(s, source)).spec).toEqual({ colour: "blue" });
});
