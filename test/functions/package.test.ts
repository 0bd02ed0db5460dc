import { appendFileSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { runToEnd } from "../../infra/programs/mod.ts";
import { ROOT, test } from "../support/mod.ts";

test("a new function's test passes at once in an empty folder, and can fail", async ({ workspace, expect }) => {
  expect((await workspace.podferry(["new", "image-list"]).exited).code).toBe(0);
  expect(await workspace.run("npm", ["test"]).exited).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/pass 2/),
  });
  expect((await workspace.podferry(["new", "image-list"]).exited).code).toBe(2);
  expect((await workspace.podferry(["build", "image-list", "--target", "deno", "--out", "out"]).exited).code).toBe(0);

  appendFileSync(join(workspace.folder, "functions/image-list/mod.test.ts"), 'test("no", () => assert.fail());\n');
  expect((await workspace.podferry(["test"]).exited).code).toBe(1);
});

test("the packed package has its exports and their types, with no other package", async ({ workspace, expect }) => {
  const { folder } = workspace;
  // Packing ROOT itself would run its build again, under the other tests' feet.
  const { scripts, ...manifest } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  workspace.write("source/package.json", JSON.stringify(manifest));
  await runToEnd("cp", ["-R", join(ROOT, "dist"), "source"], { cwd: folder });
  await runToEnd("npm", ["pack", "./source", "--offline"], { cwd: folder });
  await runToEnd("tar", ["-xzf", `podferry-${manifest.version}.tgz`], { cwd: folder });
  mkdirSync(join(folder, "node_modules"));
  renameSync(join(folder, "package"), join(folder, "node_modules/podferry"));

  await workspace.run(process.execPath, ["node_modules/podferry/dist/podferry.mjs", "new", "typed"]).exited;
  rmSync(join(folder, "source"), { recursive: true });
  symlinkSync(join(ROOT, "node_modules/@types"), join(folder, "node_modules/@types"));
  workspace.write("wrong.ts", 'import type { Pod } from "podferry";\nexport const n = (pod: Pod) => pod.spec.nodName;');
  const tsc = [join(ROOT, "node_modules/typescript/bin/tsc"), "--types", "node", "--pretty", "false"];
  const { stdout } = await workspace.run(process.execPath, tsc).exited;
  expect(stdout.match(/.*error TS.*/g)).toEqual([expect.stringMatching(/^wrong\.ts.*nodName/)]);

  const names = 'console.log(typeof (await import("podferry")).defineFunction, await import("podferry/testing"))';
  const imported = await workspace.run(process.execPath, ["--input-type=module", "-e", names]).exited;
  expect(imported.stdout).toMatch(/^function .*createHarness/s);
});
