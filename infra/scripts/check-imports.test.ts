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
  });
  expect(output).toContain("4 files keep the import rules");
});

test.for([
  ["functions/a/mod.ts", 'import { b } from "../../shared/sdk/mod.ts";', "a function imports only"],
  ["functions/a/mod.ts", 'import { b } from "../ab/mod.ts";', "a function imports only"],
  ["functions/a/mod.ts", 'import type {\n  Bus,\n} from "../../shared/bus/mod.ts";', "a function imports only"],
  ["functions/a/mod.ts", 'const net = await import("node:net");', "a function imports only"],
  ["shared/bus/mod.ts", 'export * from "../../functions/a/mod.ts";', "lowest layer"],
  ["shared/kube/mod.ts", 'import "../../infra/cli/main.ts";', "lowest layer"],
  ["shared/sdk/mod.ts", 'export { a } from "../kube/mod.ts";', "imports only from shared/sdk/, shared/policy/"],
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
