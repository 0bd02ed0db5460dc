import { expect } from "vitest";
import {
  ApiError,
  CONFIG_MAP,
  type ConfigMap,
  type Kind,
  type KubeObject,
  POD,
  type Pod,
  SECRET,
} from "../shared/k8s/mod.ts";
import type { Cluster } from "../shared/runtime/mod.ts";
import { MemoryCluster } from "../shared/testing/memory/mod.ts";
import { test, until } from "./support/mod.ts";

/** What a cluster answers to a series of requests, without the defaults that only a real one fills in. */
async function answersOf(cluster: Cluster, namespace: string): Promise<[request: string, answer: unknown][]> {
  const answers: [string, unknown][] = [];
  const seen = new Map<string | undefined, number>();
  /** UIDs and versions differ between clusters, but not when they change. */
  const ordinal = (value?: string) => seen.get(value) ?? seen.set(value, seen.size).get(value);
  const gist = ({ metadata, spec, status, data }: Partial<Pod & ConfigMap> = {}) => ({
    identity: [ordinal(metadata?.uid), ordinal(metadata?.resourceVersion)],
    labels: metadata?.labels,
    ending: [Boolean(metadata?.deletionTimestamp), metadata?.deletionGracePeriodSeconds],
    images: spec?.containers.map(({ image }) => image),
    status: [status?.phase, status?.conditions?.map(({ type }) => type)],
    data,
  });
  const ask = async (request: string, object: Pod | ConfigMap, send: () => Promise<unknown>): Promise<Pod> => {
    const refusal = await send().then(
      () => undefined,
      (error) => (error instanceof ApiError ? `${error.status} ${error.reason}` : Promise.reject(error)),
    );
    const after = (await cluster.get(object, object.metadata)) as Pod;
    answers.push([request, { refusal, after: gist(after) }]);
    return after;
  };
  const create = (request: string, object: Pod | ConfigMap) =>
    ask(request, object, () => cluster.create(object, { discard: true }));
  const podCalled = (name: string, spec: object, metadata = {}): Pod => ({
    ...POD,
    metadata: { namespace, name, labels: { name }, ...metadata },
    spec: { containers: ["one", "two"].map((each) => ({ name: each, image: each })), ...spec },
    status: { phase: "Running" },
  });
  // The node exists, so that nothing collects its pods, but no kubelet tends them.
  const bound = podCalled("bound", { nodeName: `${namespace}-node-1` });
  const patch = (request: string, body: object, options = {}, pod = bound) =>
    ask(request, pod, () => cluster.patch(pod, body, options));
  const remove = (request: string, options: object, pod = bound) =>
    ask(request, pod, () => cluster.delete(pod, options));
  const status = { subresource: "status" };
  const condition = (type: string) => ({ status: { conditions: [{ type, status: "True" }] } });

  const { uid, resourceVersion } = (await create("create, with a status", bound)).metadata;
  await create("create again", bound);
  await patch("patch at its version", { metadata: { resourceVersion, labels: { added: "yes", name: null } } });
  await patch("patch at an old version", { metadata: { resourceVersion, labels: { added: "no" } } });
  await patch("patch that changes nothing", { metadata: { labels: { added: "yes" } } });
  await patch("patch of the UID", { metadata: { uid: "another" } });
  await patch("status past its subresource", { status: { phase: "Failed" } });
  await patch("spec through the status", { spec: { activeDeadlineSeconds: 99 } }, status);
  await patch("status at an old version", { metadata: { resourceVersion }, ...condition("A") }, status);
  await patch("merge of a list", condition("A"), status);
  await patch("merge of that list again", condition("B"), status);
  await patch("strategic merge of that list", condition("C"), { ...status, type: "strategic" });
  await patch("strategic merge", { spec: { containers: [{ name: "two", image: "new" }] } }, { type: "strategic" });
  await remove("delete of another UID", { uid: "another" });
  await remove("delete", { uid });
  await remove("delete with longer grace", { gracePeriodSeconds: 60 });
  await remove("delete with shorter grace", { gracePeriodSeconds: 20 });
  await remove("delete with no grace", { gracePeriodSeconds: 0 });
  await remove("delete of nothing", { uid });
  await patch("patch of nothing", { metadata: { labels: { added: "yes" } } });
  await create("create under the same name", bound);
  await patch("finish", { status: { phase: "Succeeded" } }, status);

  const held = podCalled("held", { schedulerName: "nobody" }, { finalizers: ["example.test/hold"] });
  await create("create with no node", held);
  for (const query of [{ labelSelector: "name!=held" }, { fieldSelector: "spec.nodeName=,status.phase!=Failed" }]) {
    const found = await cluster.list(POD, { namespace, ...query });
    answers.push([JSON.stringify(query), found.map(({ metadata }) => metadata.name)]);
  }
  await remove("delete of a finished pod", {});
  await remove("delete past a finalizer", {}, held);
  await patch("removal of the finalizer", { metadata: { finalizers: null } }, {}, held);

  const settings = { ...CONFIG_MAP, metadata: { namespace, name: "settings" } };
  const apply = (request: string, data: object) =>
    ask(request, settings, () => cluster.apply({ ...settings, data } as ConfigMap));
  await apply("apply", { kept: "1", dropped: "1" });
  await ask("another's field", settings, () => cluster.patch(settings, { data: { other: "1" } }, {}));
  await apply("apply of less", { kept: "2" });
  await create("a Secret's text", Object.assign({ ...settings, ...SECRET }, { stringData: { key: "value" } }));
  return answers;
}

test("the simulation's cluster answers as an API server does", async ({ scene: open }) => {
  const { host, namespace, node } = await open().then(async (scene) => {
    await scene.addNamespace({ on: scene.host });
    return scene;
  });
  node.stop();
  expect(await answersOf(new MemoryCluster(), namespace)).toEqual(await answersOf(host, namespace));
});

/** The generation and the status of a custom object after each of a series of requests. */
async function generationsOf(cluster: Cluster, kind: Kind, namespace: string): Promise<unknown[]> {
  const metadata = { namespace, name: "counted", finalizers: ["example.test/hold"] };
  const object = { ...kind, metadata, spec: { size: 1 }, status: { size: 1 } };
  const requests = [
    () => cluster.create(object, { discard: true }),
    () => cluster.patch(object, { spec: { size: 2 } }, {}),
    () => cluster.patch(object, { spec: { size: 2 } }, {}),
    () => cluster.patch(object, { metadata: { labels: { added: "yes" } } }, {}),
    () => cluster.patch(object, { status: { size: 2 } }, { subresource: "status" }),
    () => cluster.patch(object, { status: { size: 3 } }, {}),
    () => cluster.delete(object, {}),
    () => cluster.patch(object, { metadata: { finalizers: null } }, {}),
  ];
  const answers: unknown[] = [];
  for (const request of requests) {
    await request();
    const after: (KubeObject & { status?: object }) | undefined = await cluster.get(kind, metadata);
    answers.push({ generation: after?.metadata.generation, status: after?.status });
  }
  return answers;
}

test("it counts a custom kind's generations as an API server does", async ({ scene: open }) => {
  const scene = await open();
  const { host, namespace } = scene;
  await scene.addNamespace({ on: host });
  const group = `${namespace}.example.test`;
  const kind = { apiVersion: `${group}/v1`, kind: "Widget" };
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [{ name: "v1", served: true, storage: true, schema, subresources: { status: {} } }];
  const definition = await host.create({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `widgets.${group}` },
    spec: { group, scope: "Namespaced", names: { plural: "widgets", kind: "Widget" }, versions },
  });
  try {
    await until("the kind is served", () => host.list(kind, { namespace }).catch(() => undefined));
    const inMemory = new MemoryCluster({ withStatusSubresource: [kind] });
    expect(await generationsOf(inMemory, kind, namespace)).toEqual(await generationsOf(host, kind, namespace));
  } finally {
    await host.delete(definition);
  }
});
