import { randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";
import { expect, inject } from "vitest";
import { SERVICE_ACCOUNT } from "../infra/lab/mod.ts";
import { CONFIG_MAP, type ConfigMap, type Kind, NAMESPACE, SECRET, UnknownKindError } from "../shared/k8s/mod.ts";
import { type FollowOptions, follow, type KubeClient } from "../shared/kube/mod.ts";
import { test as base, until } from "./support/mod.ts";

interface Fixtures {
  client: KubeClient;
  namespace: string;
  /** Follows a kind until the test ends, and returns the growing record of what the observer is told. */
  record(client: KubeClient, kind: Kind, options?: Partial<FollowOptions>): string[];
}

const test = base.extend<Fixtures>({
  client: ({ workspace }, use) => use(workspace.lab.connect("spare", inject("kubeconfigs").spare)),

  async namespace({ client }, use) {
    const namespace = await client.create({ ...NAMESPACE, metadata: { name: `k${randomBytes(4).toString("hex")}` } });
    await use(namespace.metadata.name);
    await client.delete(namespace);
  },

  async record({ workspace }, use) {
    await use((client, kind, options) => {
      const calls: string[] = [];
      void follow(
        client,
        kind,
        { ...options, signal: workspace.lab.signal },
        {
          changed: (object) => calls.push(`+${object.kind}/${object.metadata.name}`),
          deleted: (object) => calls.push(`-${object.kind}/${object.metadata.name}`),
          listed: () => calls.push("listed"),
          watching: () => calls.push("watching"),
          failed: (error) => calls.push(error.constructor.name),
        },
      );
      return calls;
    });
  },
});

function configMap(namespace: string, name: string): ConfigMap {
  return { ...CONFIG_MAP, metadata: { namespace, name, labels: { test: namespace } }, data: { word: "żółw 🐢" } };
}

test("an object is created, read, patched in each way, applied and deleted", async ({ client, namespace }) => {
  const created = await client.create(configMap(namespace, "a"));
  expect(created).toMatchObject(configMap(namespace, "a"));
  expect(created.metadata).not.toHaveProperty("managedFields");
  expect(await client.get(CONFIG_MAP, created.metadata)).toEqual(created);
  await expect(client.create(configMap(namespace, "a"))).rejects.toMatchObject({
    status: 409,
    reason: "AlreadyExists",
    message: 'configmaps "a" already exists',
  });

  expect(await client.patch(created, { data: { merge: "1", word: "other" } }, { discard: true })).toBeUndefined();
  await client.patch(created, { data: { strategic: "2" } }, { type: "strategic" });
  await client.patch(created, [{ op: "add", path: "/data/json", value: "3" }], { type: "json" });
  const applied = await client.apply(configMap(namespace, "a"));
  expect(applied.data).toEqual({ word: "żółw 🐢", merge: "1", strategic: "2", json: "3" });

  await expect(client.delete(created, { uid: "another" })).rejects.toMatchObject({ status: 409 });
  await expect(client.delete(created, created.metadata)).rejects.toMatchObject({ status: 409 });
  expect(await client.delete(applied, applied.metadata)).toBe(true);
  expect(await client.delete(applied)).toBe(false);
  expect(await client.get(CONFIG_MAP, created.metadata)).toBeUndefined();
});

test("a list is read across pages", async ({ client, namespace }) => {
  const names = Array.from({ length: 510 }, (_, index) => `m${1000 + index}`);
  for (const name of names) await client.create(configMap(namespace, name), { discard: true });
  let requests = 0;
  client.onRequest = () => requests++;
  const listed = await client.list(CONFIG_MAP, { namespace, labelSelector: `test in (${namespace})` });
  expect(listed.map(({ kind, metadata }) => `${kind}/${metadata.name}`)).toEqual(names.map((n) => `ConfigMap/${n}`));
  expect(requests).toBe(2);
});

test("metadata comes without a Secret's value", async ({ client, namespace, record }) => {
  const calls = record(client, SECRET, { metadataOnly: true, fieldSelector: `metadata.namespace=${namespace}` });
  await until("the watch begins", () => calls.includes("watching"));
  const secret = await client.create({ ...SECRET, metadata: { namespace, name: "s" }, stringData: { key: "value" } });
  const bare = { ...SECRET, metadata: secret.metadata };
  expect(await client.get(SECRET, secret.metadata, { metadataOnly: true })).toEqual(bare);
  expect(await client.list(SECRET, { namespace, metadataOnly: true })).toEqual([bare]);
  await until("the watch reports it", () => calls.includes("+Secret/s"));
});

test("a token from a subresource is accepted as a credential", async ({ client, namespace, workspace }) => {
  const account = await client.create({ ...SERVICE_ACCOUNT, metadata: { namespace, name: "robot" } });
  const request = { ...SERVICE_ACCOUNT, metadata: { namespace, name: "robot" }, spec: {}, status: { token: "" } };
  const { status } = await client.create(request, { subresource: "token" });
  workspace.write("token", status.token);
  const kubeconfig = workspace.write(
    "robot.kubeconfig",
    `current-context: robot
contexts: [{ name: robot, context: { cluster: spare, user: robot } }]
clusters: [{ name: spare, cluster: { server: "${client.server}", insecure-skip-tls-verify: true } }]
users: [{ name: robot, user: { tokenFile: token } }]`,
  );
  await expect(workspace.lab.connect("spare", kubeconfig).get(SERVICE_ACCOUNT, account.metadata)).rejects.toMatchObject(
    {
      status: 403,
      message: expect.stringContaining(`system:serviceaccount:${namespace}:robot`),
    },
  );
});

test("a cluster has an ID, and answers in text and in streams", async ({ client }) => {
  expect(await client.id()).toMatch(/^[\da-f-]{36}$/);
  expect(await client.request("GET", "/livez")).toBe("ok");
  expect(await text(await client.open("GET", "/livez"))).toBe("ok");
  await expect(client.open("GET", "/api/v1/namespaces/default/pods/none/log")).rejects.toMatchObject({ status: 404 });
});

test("follow reports changes across the ends of watches", async ({ client, namespace, record }) => {
  const first = await client.create(configMap(namespace, "a"));
  const calls = record(client, CONFIG_MAP, { labelSelector: `test=${namespace}`, silenceMs: 5000 });
  await until("a second watch begins", () => calls.filter((call) => call === "watching").length > 1);
  const second = await client.create(configMap(namespace, "b"));
  await client.patch(first, { metadata: { labels: { test: null } } });
  await client.delete(second);
  await until("the deletion is reported", () => calls.includes("-ConfigMap/b"));
  const story = calls.filter((call) => /^[-+]|listed/.test(call));
  expect(story).toEqual(["+ConfigMap/a", "listed", "+ConfigMap/b", "-ConfigMap/a", "-ConfigMap/b"]);
});

test("follow waits for a CRD, also one that returns renamed", async ({ client, namespace, record }) => {
  const group = `${namespace}.example.test`;
  const widget = { apiVersion: `${group}/v1`, kind: "Widget" };
  await expect(client.resource(widget)).rejects.toThrow(UnknownKindError);
  const calls = record(client, widget);

  for (const plural of ["widgets", "gadgets"]) {
    await until("the kind is missed", () => calls.at(-1) === "UnknownKindError");
    const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
    const definition = await client.create({
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `${plural}.${group}` },
      spec: { group, scope: "Cluster", names: { plural, kind: "Widget" }, versions },
    });
    await until("the watch begins", () => calls.at(-1) === "watching");
    await client.create({ ...widget, metadata: { name: plural } });
    await until("the widget is reported", () => calls.includes(`+Widget/${plural}`));
    await client.delete(definition);
    await until("its deletion is reported", () => calls.includes(`-Widget/${plural}`));
  }
});

test("follow carries on after its API server restarts", async ({ ownCluster, record }) => {
  const { client, apiServer } = await ownCluster();
  const calls = record(client, CONFIG_MAP, { labelSelector: "test=default" });
  await until("the watch begins", () => calls.includes("watching"));
  await apiServer.stop();
  await until("the failure is reported", () => calls.includes("UnreachableError"));
  await apiServer.start();
  await client.create(configMap("default", "after"));
  await until("the change is reported", () => calls.includes("+ConfigMap/after"));
});
