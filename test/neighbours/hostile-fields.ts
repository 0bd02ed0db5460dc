// Every field of a tenant's that reaches a subject, a parser or a loop, with hostile values for it.
import fc from "fast-check";
import type { PodSpec } from "../../shared/k8s/mod.ts";

export interface HostilePod {
  spec?: Partial<PodSpec>;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  name?: string;
}

const APP = { name: "app", image: "example.test/app:1" };
const ODD_TEXTS = [
  "a b",
  "*",
  ">",
  "a.>",
  "..",
  "../x",
  "a/b",
  "%2e",
  "a?b#c",
  "\r\nPUB x 0",
  "\u001b[2J",
  "__proto__",
  "é",
];

const repeated = (unit: fc.Arbitrary<string>, min: number, max: number) =>
  fc.tuple(unit, fc.integer({ min, max })).map(([text, length]) => text.repeat(Math.ceil(length / text.length)));
const many = <T>(min: number, max: number, make: (index: number) => T) =>
  fc.integer({ min, max }).map((length) => Array.from({ length }, (_, index) => make(index)));
const oddText = fc.constantFrom(...ODD_TEXTS);

/** One that is odd, and one that is long. */
const names = [oddText, repeated(fc.constantFrom("a", "é", "a."), 4200, 20_000)];

const mounting = (source: object): HostilePod => ({
  spec: {
    volumes: [{ name: "v", ...source }],
    containers: [{ ...APP, volumeMounts: [{ name: "v", mountPath: "/v" }] }],
  },
});
const running = (fields: object): HostilePod => ({ spec: { containers: [{ ...APP, ...fields }] } });
const patching = (patch: string): HostilePod => ({ annotations: { "podferry.dev/patch": patch } });
const eachName = (field: string, make: (name: string) => HostilePod) =>
  names.map((name, index) => [`${field}, ${index ? "long" : "odd"}`, name.map(make)] as const);

export const HOSTILE_PODS: (readonly [field: string, fc.Arbitrary<HostilePod>])[] = [
  ...eachName("a ConfigMap volume's name", (name) => mounting({ configMap: { name, optional: true } })),
  ...eachName("a Secret volume's name", (secretName) => mounting({ secret: { secretName } })),
  ...eachName("a projection's name", (name) => mounting({ projected: { sources: [{ secret: { name } }] } })),
  ...eachName("a pull secret's name", (name) => ({ spec: { imagePullSecrets: [{ name }] } })),
  ...eachName("a token's audience", (audience) =>
    mounting({ projected: { sources: [{ serviceAccountToken: { path: "token", audience } }] } }),
  ),
  ...eachName("a name in a patch", (name) =>
    patching(JSON.stringify({ spec: { containers: [{ name: "app", envFrom: [{ secretRef: { name } }] }] } })),
  ),
  ["the pod's name", fc.integer({ min: 110, max: 126 }).map((dots) => ({ name: `${"a.".repeat(dots)}a` }))],
  ["a patch's flow depth", repeated(fc.constantFrom("[", "{", "{a: ["), 30_000, 65_000).map(patching)],
  ["a patch's block depth", repeated(fc.constantFrom("- ", "? "), 30_000, 65_000).map(patching)],
  ["a patch's size", repeated(fc.constant("a: b\n"), 70_000, 200_000).map(patching)],
  [
    "a patch's aliases",
    many(9, 30, (at) => `  a${at + 1}: &a${at + 1} [*a${at}, *a${at}, *a${at}]`).map((lines) =>
      patching(["spec:", "  a0: &a0 [x]", ...lines].join("\n")),
    ),
  ],
  [
    "the number of references",
    many(1000, 4000, (at) => ({ configMapRef: { name: `missing-${at}` } })).map((envFrom) => running({ envFrom })),
  ],
  [
    "the number of optional references",
    many(500, 2000, (at) => ({ name: `missing-${at}` })).map((imagePullSecrets) => ({ spec: { imagePullSecrets } })),
  ],
  [
    "the number of tokens",
    many(500, 2000, (at) => ({ serviceAccountToken: { path: `token-${at}` } })).map((sources) =>
      mounting({ projected: { sources } }),
    ),
  ],
  ["the number of variables", many(2000, 5000, (at) => ({ name: `V${at}`, value: "" })).map((env) => running({ env }))],
  [
    "the number of labels",
    many(2000, 5000, (at) => [`l${at}`, ""]).map((each) => ({ labels: Object.fromEntries(each) })),
  ],
  [
    "the number of annotations",
    many(5000, 20_000, (at) => [`a${at}`, ""]).map((each) => ({ annotations: Object.fromEntries(each) })),
  ],
  ["an annotation's size", repeated(oddText, 100_000, 120_000).map((bulk) => ({ annotations: { bulk } }))],
  ["podferry's own record", oddText.map((text) => ({ annotations: { "podferry.dev/written": text } }))],
  [
    "the number of tolerations",
    many(500, 1500, (at) => ({ key: `t${at}`, operator: "Exists" })).map((tolerations) => ({ spec: { tolerations } })),
  ],
  [
    "the number of readiness gates",
    many(500, 1500, (at) => ({ conditionType: `g${at}` })).map((readinessGates) => ({ spec: { readinessGates } })),
  ],
  [
    "a quantity",
    fc.constantFrom("9e30", "1e-30", `${"9".repeat(3000)}`).map((cpu) => running({ resources: { requests: { cpu } } })),
  ],
];

/** For a kind whose names an API server hardly checks. */
export const HOSTILE_NAMES = fc.tuple(
  fc.constantFrom(...ODD_TEXTS.filter((text) => !/[/%]|^\.\.$/.test(text))),
  repeated(fc.constantFrom("a", "é", "a."), 4200, 6000),
);

/** As JSON, since it is too deep to be stringified. */
export const HOSTILE_DEPTH = fc
  .integer({ min: 3000, max: 9000 })
  .map((levels) => `${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`);

/** For what podferry keeps on a mirror, which its tenant may edit. */
export const HOSTILE_RECORDS = fc.constantFrom(
  "[".repeat(100_000),
  '{"labels":7,"taints":[null],"resources":{}}',
  "null",
);
