import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { runToEnd, scratchFolder } from "../programs/mod.ts";

/** Runs the check on a repository that holds these files. */
function check(files: Record<string, string>): Promise<string> {
  const folder = scratchFolder("podferry-test-");
  for (const [file, source] of Object.entries(files)) {
    mkdirSync(join(folder.path, dirname(file)), { recursive: true });
    writeFileSync(join(folder.path, file), source);
  }
  const script = join(import.meta.dirname, "check-imports.mjs");
  return runToEnd(process.execPath, [script], { cwd: folder.path }).finally(folder.remove);
}

test("imports that point the right way pass", async () => {
  const output = await check({
    "infra/cli/up.ts": 'import a from "../../functions/a/mod.ts";\nimport "../../shared/bus/mod.ts";',
    "functions/a/mod.ts": 'import { b } from "./b.ts";\nimport { c } from "podferry/k8s";',
    "functions/a/mod.test.ts": 'import { test } from "vitest";',
    "shared/bus/mod.ts": 'import { connect } from "nats";\nexport const advice = "nats";',
    "shared/k8s/objects.ts": 'import type * as k8s from "@kubernetes/client-node";\nimport "node:crypto";',
    "shared/k8s/text.ts": '// import("nats")\nexport const sample = `\nimport "node:net";`;',
    "shared/routing/mod.ts": 'import type { Config } from "../config/mod.ts";\nimport "../sdk/mod.ts";',
  });
  expect(output).toContain("6 files keep the import rules");
});

test.for([
  ["functions/a/mod.ts", 'import { b } from "../../shared/sdk/mod.ts";', "a function imports only"],
  ["functions/a/mod.ts", 'import { b } from "../ab/mod.ts";', "a function imports only"],
  ["functions/a/mod.ts", 'import type {\n  Bus,\n} from "../../shared/bus/mod.ts";', "a function imports only"],
  ["functions/a/mod.ts", 'const net = await import("node:net");', "a function imports only"],
  ["shared/bus/mod.ts", 'export * from "../../functions/a/mod.ts";', "lowest layer"],
  ["shared/kube/mod.ts", 'import "../../infra/cli/main.ts";', "lowest layer"],
  ["shared/sdk/mod.ts", 'export { a } from "../kube/mod.ts";', "shared/sdk/ imports only from"],
  ["shared/k8s/a.ts", 'import "../protocol/mod.ts";', "imports only from shared/diagnostics/, shared/k8s/"],
  ["shared/policy/a.ts", 'type A = import("../sdk/mod.ts").A;', "shared/policy/ imports only from"],
  ["shared/policy/a.ts", 'import { a } from "podferry";', "by their paths"],
  ["shared/sdk/a.ts", 'import type { Config } from "../config/mod.ts";', "shared/sdk/ imports only from"],
  ["shared/routing/a.ts", 'import { loadConfig } from "../config/mod.ts";', "shared/routing/ imports only from"],
  ["shared/routing/a.ts", 'import type { Bus } from "../bus/mod.ts";', "shared/routing/ imports only from"],
  ["shared/routing/a.ts", 'const net = require("net");', "no NATS and no socket"],
  ["shared/sdk/mod.ts", 'import { connect } from "nats";', "no NATS and no socket"],
  ["shared/k8s/a.ts", 'import { request } from "node:https";', "no NATS and no socket"],
  ["shared/k8s/a.ts", 'import { KubeConfig } from "@kubernetes/client-node";', "no NATS and no socket"],
  ["infra/cli/lab.ts", 'import { a } from "../../test/support/mod.ts";', "does not depend on its tests"],
] as const)("%s may not hold %j", async ([file, source, rule]) => {
  await expect(check({ [file]: `\n${source}` })).rejects.toThrow(
    new RegExp(`status 1:\\s+${file}:2 imports .*${rule}`),
  );
});

test("a folder with no source does not pass", async () => {
  await expect(check({})).rejects.toThrow("found no source");
});
