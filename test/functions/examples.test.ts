import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { freePort } from "../../infra/programs/mod.ts";
import { loadConfig } from "../../shared/config/mod.ts";
import { CONFIG_MAP } from "../../shared/k8s/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";
import { ROOT, test, until, useTimers } from "../support/mod.ts";

useTimers({ stopPatienceMs: 1000 });

const EXAMPLES = join(ROOT, "examples");
const FUNCTION_TOKEN = "example-token";

/** It runs for each link, and so gets a copy of what the audit log emits for the tenant as a whole. */
const ALARM = `export default {
  on: [{ side: "tenant", apiVersion: "podferry.dev/v1", kind: "PodFailure" }],
  perLink: true,
  handle: (event, { log }) => log.info("alarm " + event.type + " " + event.subject + " " + event.link),
};`;

const UNRULY = `export default {
  on: [{ side: "tenant", apiVersion: "v1", kind: "Pod" }],
  handle() {
    setTimeout(() => { throw new Error("a stray"); });
    return new Promise(() => {});
  },
};`;

const STUCK = `export default {
  on: [{ side: "tenant", apiVersion: "v1", kind: "Pod" }],
  perLink: true,
  handle: () => new Promise(() => {}),
};`;

test("the examples work, beside a function that hangs and one that is down", async ({ scene, expect }) => {
  const s = await scene();
  const { workspace, tenant, namespace } = s;
  const pythonPort = await freePort();
  const auditPort = await freePort();
  const deadPort = await freePort();
  const [audit, fanOut, subscriber] = loadConfig(join(EXAMPLES, "podferry.yaml"), { FUNCTION_TOKEN }).functions;
  const functions = [
    fanOut,
    { ...audit, url: `http://127.0.0.1:${auditPort}`, token: FUNCTION_TOKEN },
    { ...subscriber, url: `http://127.0.0.1:${pythonPort}` },
    { module: workspace.write("alarm.ts", ALARM) },
    { module: workspace.write("unruly.ts", UNRULY), timeout: "1s" },
    { module: workspace.write("stuck.ts", STUCK), timeout: "10m" },
    { name: "dead", url: `http://127.0.0.1:${deadPort}`, on: subscriber?.on },
  ];
  s.writeConfig({ config: { functions, links: [s.link(), s.link({ host: s.spare.name })] } });
  await s.granted();
  const env = { FUNCTION_TOKEN, PORT: String(pythonPort) };
  const python = workspace.run("python3", [join(EXAMPLES, "python-subscriber/subscriber.py")], env);
  const up = s.up();
  const auditLog = s.start("serve", "audit-log", "--port", String(auditPort));

  const pod = await s.launch("app", { restartPolicy: "Never" });
  await python.says(`dev.podferry.pod.changed ${namespace}/app Running`);
  await s.setFate(await until("it has a host pod", () => s.hostPodOf(pod)), "exits-1");
  await up.says(`alarm dev.podferry.podfailure.changed ${namespace}/app ${tenant.name}:${s.spare.name}`);
  await tenant.delete(pod);
  await up.says(`alarm dev.podferry.podfailure.deleted ${namespace}/app`);
  for (const phase of ["Pending", "Running", "Failed", "Deleted"]) {
    await auditLog.says(new RegExp(`"key":"${namespace}/app".*"phase":"${phase}"`));
  }
  await up.says(/"function":"unruly".*did not finish within 1 s/);
  await up.says(/unruly\.ts:4.*a stray/);
  await up.says(/"function":"dead".*cannot reach/);
  expect(up.output()).not.toContain(FUNCTION_TOKEN);

  // The CRD comes while `up` runs.
  const crd = await tenant.apply(parse(readFileSync(join(EXAMPLES, "fan-out/widget-crd.yaml"), "utf8")));
  const widget = { apiVersion: "example.test/v1", kind: "Widget", metadata: { namespace, name: "w" } };
  await until("the widget is made", () => tenant.create({ ...widget, spec: { colour: "red" } }));
  await tenant.patch(widget, { spec: { colour: "blue" } });
  const copy = { namespace: hostNamespace(tenant.name, namespace), name: "widget-w" };
  const colours = () =>
    Promise.all([s.host, s.spare].map(async (at) => (await at.get(CONFIG_MAP, copy))?.data?.colour));
  await until("both hosts have it", async () => (await colours()).every((colour) => colour === "blue"));
  await tenant.delete(widget);
  await until("neither has it", async () => (await colours()).every((colour) => colour === undefined));
  await tenant.delete(crd);

  up.signal("SIGTERM");
  expect((await up.exited).code, "a call that hangs does not keep it from stopping").toBe(0);
});
