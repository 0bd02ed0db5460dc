import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { loadConfig } from "../../shared/config/mod.ts";
import { UsageError } from "../../shared/diagnostics/mod.ts";
import { BUILT_INS } from "./built-ins.ts";
import { loadFunction, loadFunctions } from "./load-functions.ts";

const folder = mkdtempSync(join(tmpdir(), "podferry-load-"));
afterAll(() => rmSync(folder, { recursive: true }));

const PODS = '[{ side: "tenant", apiVersion: "v1", kind: "Pod" }]';

function write(name: string, text: string): string {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

function configWith(...functions: object[]) {
  const config = { clusters: { a: {}, b: {} }, links: [{ tenant: "a", host: "b" }], functions };
  return loadConfig(write("podferry.yaml", JSON.stringify(config)));
}

test("a module imports podferry with nothing installed, and a change in what it imports is a new version", async () => {
  const source = `import { defineFunction, POD } from "podferry"; import { side } from "./side.ts";
    export default defineFunction({ on: [{ side, ...POD }], handle(): void {} });`;
  const file = write("audit/mod.ts", source);
  write("audit/side.ts", 'export const side = "tenant";');
  const first = await loadFunction(file, undefined);
  expect(first).toMatchObject({ name: "audit", definition: { on: [{ side: "tenant", kind: "Pod" }] } });
  expect((await loadFunction(dirname(file), undefined)).version).toBe(first.version);

  write("audit/side.ts", 'export const side = "host";');
  const second = await loadFunction(file, undefined);
  expect(second.definition.on[0]?.side).toBe("host");
  expect(second.version).not.toBe(first.version);
});

test("a module knows where it is", async () => {
  const source = `export default { on: ${PODS}, keys: () => [import.meta.dirname, import.meta.filename], handle() {} };`;
  const file = write("placed/mod.ts", source);
  const { keys } = (await loadFunction(file, undefined)).definition;
  expect(keys?.({} as never, undefined)).toEqual([dirname(file), file]);
});

test.each([
  ["does not compile", "export default {\n  on: [,\n  handle( {\n", /mod\.ts:\d+:\d+: /],
  ["imports what is not there", '\nimport { nothing } from "podferry";\nnothing();', /mod\.ts:2:.*"nothing"/],
  ["throws", 'type A = 1;\n\nthrow new Error("no key");', /mod\.ts:3: it throws as it loads: no key/],
  ["has no default export", "export const on = [];", /mod\.ts:1: the default export: expected an object/],
  ["has no handle", `\nexport default {\n  on: ${PODS},\n};`, /mod\.ts:2: handle: expected a function/],
  ["misspells writes", `export default {\n  on: ${PODS},\n  write: "host",\n  handle() {} };`, /:3: write: did you/],
  [
    "names no side",
    'export default {\n  handle() {},\n  on: [{ apiVersion: "v1", kind: "Pod" }] };',
    /:3: on\[0\].side/,
  ],
])("a module that %s is refused with its line", async (_, source, message) => {
  const loading = loadFunction(write("broken/mod.ts", source), undefined);
  await expect(loading).rejects.toThrow(message);
  await expect(loading).rejects.toBeInstanceOf(UsageError);
});

test("a built-in with a url keeps its triggers in up, and runs here for a command", async () => {
  const config = configWith({ name: "pod-forward", url: "http://127.0.0.1:1", timeout: "5s" });
  const functions = await loadFunctions(config);
  const namesOf = (name, { parts = {} }) => [
    name,
    ...Object.entries(parts).flatMap(([key, part]) => namesOf(`${name}-${key}`, part)),
  ];
  const withParts = Object.entries(BUILT_INS).flatMap(([name, definition]) => namesOf(name, definition));
  expect(functions.map(({ name }) => name).sort()).toEqual(withParts.sort());
  expect(functions.filter(({ endpoint }) => endpoint)).toMatchObject([
    { name: "pod-forward", timeoutMs: 5000, definition: { on: BUILT_INS["pod-forward"]?.on, writes: "host" } },
  ]);
  expect((await loadFunction("pod-forward", config)).endpoint).toBeUndefined();
});

test("an entry with no module and no url tunes a built-in, and nothing else", async () => {
  const functions = await loadFunctions(configWith({ name: "pod-forward", concurrency: 64 }));
  expect(functions.filter(({ concurrency }) => concurrency === 64)).toMatchObject([{ name: "pod-forward" }]);
  expect(functions.filter(({ endpoint }) => endpoint)).toEqual([]);
  await expect(loadFunctions(configWith({ name: "pod-foward", timeout: "5s" }))).rejects.toThrow('"pod-forward"');
  const on = [{ side: "tenant", apiVersion: "v1", kind: "Pod" }];
  expect(() => configWith({ name: "audit", concurrency: 4, on })).toThrow("needs a module or a url");
});

test("a name that means nothing is refused with the one that was meant", async () => {
  const misspelt = configWith({ name: "pod-foward", url: "http://127.0.0.1:1" });
  await expect(loadFunctions(misspelt)).rejects.toThrow(/needs "on" or a module.*did you mean "pod-forward"/);
  await expect(loadFunction("node-miror", undefined)).rejects.toThrow('did you mean "node-mirror"');
  await expect(loadFunctions(configWith({ module: "node-mirror/mod.ts" }))).rejects.toThrow("is built in");
});

test("a function keeps the name of a built-in for as long as no link turns that one on", async () => {
  write("claim-events/mod.ts", `export default { on: ${PODS}, handle() {} };`);
  const config = configWith({ module: "claim-events/mod.ts" });
  const named = (await loadFunctions(config)).filter(({ name }) => name === "claim-events");
  expect(named).toMatchObject([{ definition: { on: [{ kind: "Pod" }] } }]);
  const links = config.links.map((link) => ({ ...link, storage: {} }));
  await expect(loadFunctions({ ...config, links })).rejects.toThrow("is built in");
});
