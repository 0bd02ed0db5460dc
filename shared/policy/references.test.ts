import { expect, test } from "vitest";
import type { PodSpec } from "../k8s/mod.ts";
import { tokenProjections } from "./projections.ts";
import {
  canExist,
  describeConfig,
  isReservedName,
  MOST_CONFIGS,
  namedConfigs,
  parseReferenceName,
  referenceName,
} from "./references.ts";

const name = "x";
const key = "k";
const usingSecret = { name: "app", envFrom: [{ secretRef: { name } }] };
const usingKey = { name: "app", env: [{ name: "A", valueFrom: { configMapKeyRef: { name, key } } }] };
const mounting = { name: "app", volumeMounts: [{ name: "v", mountPath: "/v" }] };
const mounted = (source: object) => ({ containers: [mounting], volumes: [{ name: "v", ...source }] });
const initContainers = [{ name: "may-make-it" }];

test.each<[Partial<PodSpec>, string, boolean, string]>([
  [mounted({ configMap: { name } }), "ConfigMap", true, "required"],
  [mounted({ secret: { secretName: name, optional: true } }), "Secret", false, "reserved"],
  [mounted({ projected: { sources: [{ secret: { name } }] } }), "Secret", true, "required"],
  [mounted({ csi: { driver: "d", nodePublishSecretRef: { name } } }), "Secret", true, "required"],
  [mounted({ cephfs: { monitors: [], secretRef: { name } } }), "Secret", true, "required"],
  [{ ...mounted({ secret: { secretName: name } }), containers: [] }, "Secret", false, "reserved"],
  [{ ...mounted({ configMap: { name } }), containers: [], initContainers: [mounting] }, "ConfigMap", true, "required"],
  [{ containers: [usingKey] }, "ConfigMap", true, "keyed"],
  [{ containers: [usingKey], initContainers }, "ConfigMap", false, "keyed reserved"],
  [{ containers: [usingSecret] }, "Secret", true, "required"],
  [{ containers: [usingSecret], initContainers }, "Secret", false, "required aliased"],
  [{ containers: [usingSecret], initContainers: [usingSecret] }, "Secret", true, "required"],
  [{ containers: [usingSecret], imagePullSecrets: [{ name }] }, "Secret", true, "required reserved"],
  [{ ephemeralContainers: [usingSecret] }, "Secret", false, "reserved"],
  [{ imagePullSecrets: [{ name }, {}] }, "Secret", false, "reserved"],
])("%j names a %s (essential: %s; %s)", (spec, kind, essential, uses) => {
  expect(namedConfigs({ containers: [], ...spec })).toEqual([{ kind, name, essential, uses: uses.split(" ") }]);
});

test("a name that leaves no room for a second copy's prefix holds the pod up", () => {
  const containers = [{ name: "app", envFrom: [{ secretRef: { name: "x".repeat(253) } }] }];
  expect(namedConfigs({ containers, initContainers })).toMatchObject([{ essential: true, uses: ["required"] }]);
});

test("the search for names ends just past the limit", () => {
  const imagePullSecrets = Array.from({ length: 50_000 }, (_, index) => ({ name: `pull-${index}` }));
  expect(namedConfigs({ containers: [], imagePullSecrets })).toHaveLength(MOST_CONFIGS + 1);
});

test("a message cuts an impossible name short", () => {
  expect(describeConfig({ kind: "Secret", name: "x".repeat(5000) })).toBe(
    `Secret ${"x".repeat(40)}… (5000 characters)`,
  );
});

test("the names of renamed copies are reserved", () => {
  const names = [
    "podferry-root-ca.crt",
    "podferry-istio-ca-root-cert",
    "podferry-env.x",
    "istio-ca-root-cert",
    "podferry",
  ];
  expect(names.filter((name) => !isReservedName({ kind: "ConfigMap", name }))).toEqual([
    "istio-ca-root-cert",
    "podferry",
  ]);
});

test.each(["ConfigMap", "Secret"] as const)("a Reference's name leads back to its %s", (kind) => {
  expect(parseReferenceName(referenceName({ kind, name: "secret.a.b" }))).toEqual({ kind, name: "secret.a.b" });
});

test("some names that a volume may hold are no object's", () => {
  const names = ["login.v2", "other/login", "..", "100%", "Login", "login-", "a..b", "x".repeat(254)];
  expect(names.filter((name) => canExist({ kind: "Secret", name }))).toEqual(["login.v2"]);
});

test("each token that a pod mounts has a key of its own", () => {
  const api = { path: "token" };
  const vault = { path: "vault", audience: "vault" };
  const sources = [{ serviceAccountToken: api }, { configMap: { name } }, { serviceAccountToken: vault }];
  const found = tokenProjections({ containers: [], volumes: [{ name: "v", projected: { sources } }] });
  expect(Object.fromEntries(found)).toEqual({ "v.0": api, "v.2": vault });
});
