import fc from "fast-check";
import { expect, test } from "vitest";
import { clusterLane, isMarker, kindToken, type Lane, subjectOf, subjectsOf, token } from "./subjects.ts";

const HOST_LANE: Lane = { id: "dev_east_host", cluster: "east", link: "dev:east", side: "host" };

const text = fc.oneof(
  fc.string({ unit: "binary", minLength: 1 }),
  fc.string({ unit: fc.constantFrom(..."a._=*> 5f"), minLength: 1, maxLength: 4 }),
);
const kinds = fc.record({
  apiVersion: fc.constantFrom("v1", "apps/v1", "example.test/v1", "example/test.v1beta1"),
  kind: fc.constantFrom("Pod", "Widget"),
});
const names = fc.record({ namespace: fc.option(text, { nil: undefined }), name: text });

function untoken(escaped: string): string {
  return decodeURIComponent(escaped.replaceAll("_", ".").replaceAll("=", "%"));
}

test("any text becomes one token with no wildcard, from which it can be read back", () => {
  fc.assert(
    fc.property(text, (each) => {
      expect(token(each)).toMatch(/^[\w=-]+$/);
      expect(untoken(token(each))).toBe(each);
    }),
  );
});

test("a slot has three tokens, is no marker, and falls under its kind's and its namespace's patterns", () => {
  fc.assert(
    fc.property(kinds, names, (kind, name) => {
      const subject = subjectOf(clusterLane("dev"), kind, name);
      const [first, second, ...rest] = subject.split(".");
      expect([isMarker(subject), rest.length]).toEqual([false, 1]);
      expect(subjectsOf(kind)).toBe(`${first}.*.*`);
      if (name.namespace) expect(subjectsOf(kind, name.namespace)).toBe(`${first}.${second}.*`);
    }),
  );
});

test("a host's own object never takes the slot of a tenant's", () => {
  const label = fc.stringMatching(/^[a-f0-9][a-f0-9-]{0,2}$/);
  const name = fc.record({ namespace: fc.option(label, { nil: undefined }), name: fc.constant("a") });
  fc.assert(
    fc.property(kinds, name, name, (kind, own, tenants) => {
      expect(subjectOf(HOST_LANE, kind, own, true)).not.toBe(subjectOf(HOST_LANE, kind, tenants));
    }),
  );
});

test("the names are a stored format", () => {
  expect(kindToken({ apiVersion: "example.test/v1", kind: "Widget" })).toBe("widget_example_test_v1");
  const name = { name: "system:node.a_b" };
  expect(subjectOf(clusterLane("dev"), { apiVersion: "v1", kind: "Node" }, name)).toBe("node.=.system=3anode_a=5fb");
});

test("a name of any length gives a short token of its own", () => {
  const names = ["a".repeat(3000), "a".repeat(3001), "a".repeat(3002), "é".repeat(600), "é".repeat(1_000_000)];
  const tokens = names.map(token);
  expect(tokens[0]).toBe(names[0]);
  for (const each of tokens.slice(1)) expect(each).toMatch(/^==[0-9a-f]{64}$/);
  expect(new Set(tokens).size).toBe(names.length);
});
