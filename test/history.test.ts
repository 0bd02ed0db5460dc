import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { CONFIG_MAP, envelopeOf, POD } from "../shared/model/mod.ts";
import { ROOT, type Scene, test, until } from "./support/mod.ts";

const lines = (text: string) => text.split("\n").filter(Boolean);

/** `brief` has come and gone, and `steady` still runs. */
async function live(s: Scene) {
  const [brief] = await Promise.all([s.launch("brief"), s.launch("steady")]);
  await s.tenant.delete(brief);
  await until("brief is gone", async () => !(await s.tenantPod(brief)));
}

/** Notes the phase of each pod that it is told of, or that it is gone. */
function ledger(namespace: string): string {
  return `export default {
    on: [{ side: "tenant", apiVersion: "v1", kind: "Pod" }],
    writes: "tenant",
    async handle({ type, data: { metadata, status } }, { target }) {
      if (metadata.namespace !== "${namespace}") return;
      const data = { phase: type.endsWith(".deleted") ? "gone" : status.phase };
      await target.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: "${namespace}", name: metadata.name }, data });
    },
  };`;
}

test("the README's tour, and the history of an embedded NATS whose up has stopped", async ({ scene }) => {
  const s = await scene({ config: { nats: undefined } });
  const up = s.up();
  await up.says("side is running");
  const follower = s.start("events", "--follow", "--kind", "pods", "--object", `${s.namespace}/brief`);
  await live(s);
  await follower.says(/Running, Ready\n.*brief +deleted/s);
  expect(await follower.stop("SIGINT")).toMatchObject({ code: 0, stdout: expect.not.stringContaining("steady") });
  await up.stop();

  const tour = /^## Replay\n(.*?)^## /ms.exec(readFileSync(join(ROOT, "README.md"), "utf8"))?.[1] ?? "";
  const blocks = (language: string) => [...tour.matchAll(RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))];
  for (const [, code] of blocks("ts")) s.workspace.write(/^\/\/ (\S+)/.exec(code)?.[1] ?? "", code);
  const program = s.workspace.write(
    "bin/podferry",
    `#!/bin/sh\nexec "${process.execPath}" "${ROOT}/dist/podferry.mjs" "$@"\n`,
  );
  chmodSync(program, 0o755);
  const script = blocks("sh")
    .map(([, commands]) => commands)
    .join("");
  const env = { PATH: `${dirname(program)}:${process.env.PATH}`, PODFERRY_CONFIG: s.config };
  const { code, stdout, stderr } = await s.workspace.run("sh", ["-ec", script], env).exited;
  expect(code, stderr).toBe(0);
  const [[, promised]] = blocks("text");
  expect(stdout.replaceAll(s.tenant.name, "dev").replaceAll(s.namespace, "default")).toContain(
    promised.replace(/^\S+/, ""),
  );
  expect(stderr).toContain("nothing older is kept");

  const events = lines(readFileSync(join(s.workspace.folder, "today.ndjson"), "utf8")).map((line) => JSON.parse(line));
  const namespaces = events.filter(({ data, source }) => data.kind === "Namespace" && source.endsWith(s.tenant.name));
  expect(new Set(namespaces.map(({ id }) => id)).size).toBe(namespaces.length);
});

test("--apply goes by the present, with up and without", async ({ scene }) => {
  const s = await scene({ permissions: [{ group: "", resource: "configmaps", verbs: ["get", "create", "patch"] }] });
  const up = s.up();
  await live(s);
  const [module, before] = [s.workspace.write("ledger.ts", ledger(s.namespace)), await s.tenantPod("steady")];
  const phaseOf = async (name: string) =>
    (await s.tenant.get(CONFIG_MAP, { namespace: s.namespace, name }))?.data?.phase;
  const recording = lines((await s.cli("events", "-o", "json")).stdout);

  const broken = s.workspace.write("broken.ndjson", [...recording, "{ oops"].join("\n"));
  expect(await s.cli("replay", module, "--from", broken, "--apply")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`line ${recording.length + 1} `),
  });
  expect(await phaseOf("brief")).toBeUndefined();

  // It ends before either pod ran, so that its last word on both is out of date.
  const firstRun = recording.findIndex((line) => line.includes('"phase":"Running"') && line.includes(s.namespace));
  const early = s.workspace.write("early.ndjson", recording.slice(0, firstRun).join("\n"));
  const writesOf = async (...args: string[]) => {
    const { code, stdout, stderr } = await s.cli("replay", ...args, "--apply", "-o", "line");
    expect(code, stderr).toBe(0);
    return lines(stdout).filter((line) => / (Pod|Node|ConfigMap) /.test(line));
  };
  expect(await writesOf(module)).toHaveLength(2);
  expect([await phaseOf("brief"), await phaseOf("steady")]).toEqual(["gone", "Running"]);
  expect(await writesOf("pod-forward", "--every")).toEqual([]);

  await up.stop();
  await writesOf(module, "--from", early);
  expect([await phaseOf("brief"), await phaseOf("steady")]).toEqual(["gone", "Running"]);
  const builtIns = ["taint-filter", "node-mirror", "pod-forward", "status-reflect"];
  expect((await Promise.all(builtIns.map((name) => writesOf(name)))).flat()).toEqual([]);
  expect(await s.tenantPod("steady")).toEqual(before);
  expect(await s.hostPodOf("brief")).toBeUndefined();
});

test("--watch runs again on each save, with no config, and outlives a draft that does not compile", async ({
  workspace,
}) => {
  const data = { ...POD, metadata: { namespace: "shop", name: "web" }, status: { phase: "Pending" } };
  const event = { ...envelopeOf(data, "changed", { cluster: "dev", time: new Date() }), data };
  const module = workspace.write("ledger.ts", ledger("shop"));
  const run = workspace.podferry([
    "replay",
    module,
    "--from",
    workspace.write("one.json", JSON.stringify([event])),
    "--watch",
  ]);
  await run.says(/phase: Pending.*watching/s);
  writeFileSync(module, "export default {{");
  await run.says(/ledger\.ts:1:.*watching/s);
  writeFileSync(module, ledger("shop").replace("phase: type", "edited: type"));
  await run.says("edited: Pending");
  expect((await run.stop("SIGINT")).code).toBe(0);
});
