import fc from "fast-check";
import { expect, test } from "vitest";
import type { Mapping } from "./json-tree.ts";
import type { Pod } from "./objects.ts";
import { strategicMerge, strategicMergeAny } from "./strategic-merge.ts";

const a = { name: "a", image: "a:1", args: ["x"] };
const b = { name: "b" };
const c = { name: "c" };
const pod: Pod = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "web", labels: { app: "web", tier: "1" }, finalizers: ["f", "g"] },
  spec: { containers: [a, b], volumes: [{ name: "v", emptyDir: {} }] },
};

test.each<[string, Mapping, unknown[]]>([
  [
    "merges by name, and replaces plain lists",
    { containers: [{ name: "a", args: ["y"] }] },
    [{ ...a, args: ["y"] }, b],
  ],
  ["puts a new item first", { containers: [c] }, [c, a, b]],
  ["follows the patch's order", { containers: [b, { name: "a" }] }, [b, a]],
  ["deletes", { containers: [{ name: "a", $patch: "delete" }] }, [b]],
  ["replaces", { containers: [c, { $patch: "replace" }] }, [c]],
  ["orders", { "$setElementOrder/containers": [b, { name: "a" }, c], containers: [c] }, [b, a, c]],
])("in a list, a patch %s", (_, spec, containers) => {
  expect(strategicMerge(pod, { spec }).spec.containers).toEqual(containers);
});

test("null removes a key, and $retainKeys all but those it names", () => {
  const merged = strategicMerge(pod, {
    metadata: { labels: { tier: null }, "$deleteFromPrimitiveList/finalizers": ["f"] },
    spec: { volumes: [{ name: "v", $retainKeys: ["name", "secret"], secret: { secretName: "s", optional: null } }] },
  });
  expect(merged.metadata).toEqual({ name: "web", labels: { app: "web" }, finalizers: ["g"] });
  expect(merged.spec.volumes).toEqual([{ name: "v", secret: { secretName: "s" } }]);
});

test.each<[Mapping, string]>([
  [{ spec: { containers: [{ image: "x" }] } }, 'spec.containers: each item needs "name"'],
  [{ spec: { containers: [{ name: "a", env: "X=1" }] } }, "spec.containers.env: must be a list"],
  [{ spec: { volumes: [null] } }, "spec.volumes: each item must be a mapping"],
  [{ spec: null }, "spec: must remain a mapping"],
  [{ spec: { $patch: "merge" } }, '$patch must be "replace" or "delete"'],
  [{ spec: { $pach: "delete" } }, 'unknown directive "$pach"'],
  [{ spec: { $retainKeys: ["containers"], hostname: "h" } }, '$retainKeys leaves out "hostname"'],
  [{ spec: { "$setElementOrder/containers": [a, b], containers: [b, a] } }, "in the patch's order"],
])("refuses %j", (patch, cause) => {
  expect(() => strategicMerge(pod, patch)).toThrow(cause);
});

test("no key reaches a prototype", () => {
  const patch = JSON.parse('{"spec":{"__proto__":{"hostPID":true},"constructor":{"prototype":{"hostIPC":true}}}}');
  const { spec } = strategicMerge(pod, patch);
  expect([spec.hostPID, spec.hostIPC, Reflect.get({}, "hostPID")]).toEqual([undefined, undefined, undefined]);
});

test("any JSON gives a pod or an error that names a place, and changes neither argument", () => {
  const field = fc.constantFrom(
    ...["containers", "volumes", "name", "env", "finalizers", "$patch", "$retainKeys", "__proto__"],
    ...["$setElementOrder/containers", "$deleteFromPrimitiveList/finalizers"],
  );
  const { mapping } = fc.letrec((tie) => ({
    mapping: fc.dictionary(field, tie("value"), { maxKeys: 2 }),
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 1, "a", "delete", "replace"),
      fc.array(tie("value"), { maxLength: 2 }),
      tie("mapping"),
    ),
  }));
  const property = fc.property(fc.constantFrom("spec", "metadata"), mapping, (section, change) => {
    const patch = { [section]: change };
    const before = JSON.stringify([pod, patch]);
    let outcome: unknown;
    try {
      outcome = strategicMerge(pod, patch).kind;
    } catch (error) {
      outcome = String(error);
    }
    expect(outcome).toMatch(/^Pod$|^Error: (spec|metadata)\b/);
    expect(JSON.stringify([pod, patch])).toBe(before);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("a patch merges into one item at most eight times, since each merge costs the whole item", () => {
  const object = { spec: { containers: [{ name: "app" }] } };
  const repeating = (times: number) => ({ spec: { containers: Array(times).fill({ name: "app", tty: true }) } });
  expect(strategicMergeAny(object, repeating(8))).toEqual(repeating(1));
  expect(() => strategicMergeAny(object, repeating(9))).toThrow('more than 8 items have the same "name"');
});
