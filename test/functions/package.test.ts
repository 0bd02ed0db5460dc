import { appendFileSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { runToEnd } from "../../infra/programs/mod.ts";
import { ROOT, test } from "../support/mod.ts";

const NOTICES = "THIRD_PARTY_NOTICES.txt";

/** Each `name@version` that has a section. */
function noticed(file: string): string[] {
  return readFileSync(file, "utf8").match(/(?<=^={80}\n)\S+/gm) ?? [];
}

test("every bundled library is a production dependency, and has its notice", ({ expect }) => {
  const lockText = readFileSync(join(ROOT, "package-lock.json"), "utf8");
  const locked = Object.entries<{ version: string; dev?: boolean; resolved?: string }>(JSON.parse(lockText).packages);
  const idOf = ([folder, { version }]: (typeof locked)[number]) => `${folder.split("node_modules/").at(-1)}@${version}`;
  const notices = noticed(join(ROOT, "dist", NOTICES));
  expect(locked.filter(([, { dev }]) => !dev).map(idOf)).toEqual(expect.arrayContaining(notices));
  expect(locked.filter(([, { resolved }]) => resolved)).toEqual([]);

  // The library is not minified, so a comment in it names each source.
  const chunks = readdirSync(join(ROOT, "dist/lib")).filter((name) => name.endsWith(".mjs"));
  const code = chunks.map((name) => readFileSync(join(ROOT, "dist/lib", name), "utf8")).join("\n");
  const inLibrary = new Set(code.match(/(?<=^\/\/ .*node_modules\/)(@[^/]+\/)?[^/]+/gm));
  const { esbuild, ...bundled } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).dependencies;
  expect(inLibrary).toContain("tweetnacl");
  const names = notices.map((id) => id.slice(0, id.lastIndexOf("@")));
  expect(names).toEqual(expect.arrayContaining([...inLibrary, ...Object.keys(bundled)]));
  expect(readFileSync(join(ROOT, "dist", NOTICES), "utf8")).toContain(
    readFileSync(join(ROOT, "node_modules/yaml/LICENSE"), "utf8").trim(),
  );
});

test("a built function has the notices of its own libraries, and of no others", async ({ workspace, expect }) => {
  workspace.write("node_modules/@acme/greet/package.json", '{ "name": "@acme/greet", "version": "1.2.3" }');
  workspace.write("node_modules/@acme/greet/index.js", 'exports.greet = () => console.log("hello");');
  workspace.write("node_modules/@acme/greet/LICENSE.md", "Copyright Acme");
  const module = workspace.write(
    "greeter/mod.ts",
    `import { greet } from "@acme/greet";
    export default { on: [{ side: "tenant", apiVersion: "v1", kind: "Pod" }], handle: greet };`,
  );
  expect((await workspace.podferry(["build", module, "--target", "deno", "--out", "out"]).exited).code).toBe(0);
  const out = join(workspace.folder, "out");
  const notices = noticed(join(out, NOTICES));
  expect(notices).toEqual(expect.arrayContaining(["@acme/greet@1.2.3", expect.stringMatching(/^nats@/)]));
  expect(notices).not.toContainEqual(expect.stringMatching(/^(podferry|@peculiar\/x509)@/));
  expect(readFileSync(join(out, NOTICES), "utf8")).toContain("Copyright Acme");
  expect(readFileSync(join(out, "Dockerfile"), "utf8")).toContain(`COPY function.mjs ${NOTICES}`);
});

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

test("a new sync passes its test and tsc at once in an empty folder, and the test can fail", async ({
  workspace,
  expect,
}) => {
  expect((await workspace.podferry(["new", "widgets", "--sync"]).exited).code).toBe(0);
  expect(await workspace.podferry(["test"]).exited).toMatchObject({ code: 0, stdout: expect.stringMatching(/pass 3/) });

  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  expect(await workspace.run(process.execPath, [tsc]).exited).toMatchObject({ code: 0, stdout: "" });

  const source = readFileSync(join(workspace.folder, "functions/widgets/mod.ts"), "utf8");
  workspace.write("functions/widgets/mod.ts", source.replace("{ phase: copy.status.phase }", "copy.status"));
  expect(await workspace.podferry(["test"]).exited).toMatchObject({ code: 1, stdout: expect.stringMatching(/fail 1/) });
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
  expect(noticed(join(folder, "node_modules/podferry/dist", NOTICES))).toContainEqual(expect.stringMatching(/^nats@/));

  for (const args of [["typed"], ["synced", "--sync"]]) {
    const made = await workspace.run(process.execPath, ["node_modules/podferry/dist/podferry.mjs", "new", ...args])
      .exited;
    expect(made.code, made.stderr).toBe(0);
  }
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
