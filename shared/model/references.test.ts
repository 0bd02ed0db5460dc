import { expect, test } from "vitest";
import type { PodSpec } from "./objects.ts";
import { canExist, namedConfigs, parseReferenceName, referenceName, tokenProjections } from "./references.ts";

const [name, key] = ["x", "k"];
const usingSecret = { name: "app", envFrom: [{ secretRef: { name } }] };

test.each<[Partial<PodSpec>, string, boolean]>([
  [{ volumes: [{ name: "v", configMap: { name } }] }, "ConfigMap", true],
  [{ volumes: [{ name: "v", secret: { secretName: name, optional: true } }] }, "Secret", false],
  [{ volumes: [{ name: "v", projected: { sources: [{ secret: { name } }] } }] }, "Secret", true],
  [{ volumes: [{ name: "v", csi: { driver: "d", nodePublishSecretRef: { name } } }] }, "Secret", true],
  [{ volumes: [{ name: "v", cephfs: { monitors: [], secretRef: { name } } }] }, "Secret", true],
  [
    { containers: [{ name: "app", env: [{ name: "A", valueFrom: { configMapKeyRef: { name, key } } }] }] },
    "ConfigMap",
    true,
  ],
  [{ containers: [usingSecret] }, "Secret", true],
  [{ containers: [usingSecret], initContainers: [{ name: "may-make-it" }] }, "Secret", false],
  [{ containers: [usingSecret], imagePullSecrets: [{ name }] }, "Secret", true],
  [{ ephemeralContainers: [usingSecret] }, "Secret", false],
  [{ imagePullSecrets: [{ name }, {}] }, "Secret", false],
])("%j names a %s (essential: %s)", (spec, kind, essential) => {
  expect(namedConfigs({ containers: [], ...spec })).toEqual([{ kind, name, essential }]);
});

test.each(["ConfigMap", "Secret"] as const)("a Reference's name leads back to its %s", (kind) => {
  expect(parseReferenceName(referenceName({ kind, name: "secret.a.b" }))).toEqual({ kind, name: "secret.a.b" });
});

test("some names that a volume may hold are no object's", () => {
  const names = ["login.v2", "other/login", "..", "100%", "Login", "x".repeat(254)];
  expect(names.filter((name) => canExist({ kind: "Secret", name }))).toEqual(["login.v2"]);
});

test("each token that a pod mounts has a key of its own", () => {
  const [api, vault] = [{ path: "token" }, { path: "vault", audience: "vault" }];
  const sources = [{ serviceAccountToken: api }, { configMap: { name } }, { serviceAccountToken: vault }];
  const found = tokenProjections({ containers: [], volumes: [{ name: "v", projected: { sources } }] });
  expect(Object.fromEntries(found)).toEqual({ "v.0": api, "v.2": vault });
});
