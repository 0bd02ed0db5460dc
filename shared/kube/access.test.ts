import { existsSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { connectTo, folderWith, json, kubeconfigOf, mockCluster } from "../../test/support/mock-cluster.ts";
import { UsageError } from "../diagnostics/mod.ts";
import { findAccess } from "./access.ts";

vi.mock("node:fs", async (original) => {
  const fs = await original<typeof import("node:fs")>();
  return { ...fs, existsSync: vi.fn(fs.existsSync) };
});

beforeEach(() => {
  vi.stubEnv("HOME", folderWith({}));
  vi.stubEnv("KUBECONFIG", undefined);
  vi.stubEnv("KUBERNETES_SERVICE_HOST", undefined);
});

afterEach(() => {
  vi.unstubAllEnvs();
  vi.mocked(existsSync).mockReset();
});

const cluster = { server: "https://one.test" };

test("$KUBECONFIG's files merge as in kubectl: the first wins, and missing or empty ones are skipped", () => {
  const folder = folderWith({
    empty: "",
    first: kubeconfigOf(cluster, {}, "one"),
    repeated: kubeconfigOf({ server: "https://shadowed.test" }, {}, "one"),
    last: kubeconfigOf({ server: "two.test:6443/" }, {}, "two"),
  });
  const files = ["missing", "empty", "first", "repeated", "last"].map((name) => join(folder, name));
  vi.stubEnv("KUBECONFIG", files.join(delimiter));
  expect(connectTo().server).toBe("https://one.test");
  expect(connectTo(undefined, "two").server).toBe("https://two.test:6443");
});

test("with no kubeconfig anywhere, there is no default server", () => {
  expect(() => connectTo()).toThrow(/^cluster "east": there is no kubeconfig at .*\.kube.config\. Name one in/);
});

test("a pod uses its service account, unless a context is asked for", () => {
  vi.stubEnv("KUBERNETES_SERVICE_HOST", "2001:db8::1");
  vi.stubEnv("KUBERNETES_SERVICE_PORT", "443");
  vi.mocked(existsSync).mockImplementation((file) => String(file).includes("serviceaccount"));
  expect(findAccess({ name: "east" })).toEqual({
    cluster: { server: "https://[2001:db8::1]:443", "certificate-authority": expect.stringMatching(/ca\.crt$/) },
    user: { tokenFile: "/var/run/secrets/kubernetes.io/serviceaccount/token" },
  });
  expect(() => findAccess({ name: "east", context: "prod" })).toThrow("there is no kubeconfig");
});

test.each([
  [kubeconfigOf(cluster), "prod", 'has no context "prod". Name one of its contexts: main'],
  ["contexts: [{ name: a, context: { cluster: b } }]", undefined, "has no current context"],
  ["contexts: [{ name: a, context: { cluster: b } }]", "a", 'names the cluster "b"'],
  [kubeconfigOf({}), undefined, "Write it as https://HOST:PORT"],
  [kubeconfigOf(cluster, { tokenFile: "lost" }), undefined, "lost, which does not exist"],
  ["users: [{ token: hunter2", undefined, "line 1: not valid YAML"],
  ["[".repeat(65_000), undefined, "more than 40 levels"],
  ["#".repeat(2 ** 23 + 1), undefined, "at most 8 MiB"],
  ["clusters: { east: {} }", undefined, "expected lists of named contexts"],
])("a wrong kubeconfig is a usage error: %#", (config, context, message) => {
  const connect = () => connectTo(join(folderWith({ config }), "config"), context);
  expect(connect).toThrow(UsageError);
  expect(connect).toThrow(message);
  expect(connect).not.toThrow("hunter2");
});

test("a server's path prefix is kept", async () => {
  const { server, received } = await mockCluster(json({}));
  const config = join(folderWith({}), "config");
  writeFileSync(config, kubeconfigOf({ server: `${server}/k8s/clusters/c-1/` }));
  await connectTo(config).request("GET", "/version");
  expect(received[0]?.request.url).toBe("/k8s/clusters/c-1/version");
});
