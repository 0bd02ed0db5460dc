// ConfigMaps, Secrets and Services on the host, through real API servers and a real NATS.
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import serviceCopy from "../../functions/service-copy/mod.ts";
import { CONFIG_MAP, type KubeObject, NAMESPACE, NODE, SECRET, SERVICE, type Service } from "../../shared/k8s/mod.ts";
import type { KubeClient } from "../../shared/kube/mod.ts";
import { hostNamespace } from "../../shared/policy/mod.ts";
import { ANNOTATION, LABEL } from "../../shared/protocol/mod.ts";
import type { LinkContext } from "../../shared/sdk/mod.ts";
import { stays, test, until } from "../support/mod.ts";
import { sampleLink } from "../support/samples.ts";
import { mutatingWebhook } from "./mutating-webhook.ts";
import { isHeldUp, starts } from "./pod-checks.ts";

const APP = { name: "app", image: "example.test/app:1" };
const ports = [{ port: 80 }];

test("names stay the tenant's, and only pods on lent nodes get copies", async ({ scene: open }) => {
  const scene = await open();
  const { tenant, host, namespace, id } = scene;
  // Each site has a config of its own, and only the host's allows patches.
  scene.up("--cluster", tenant.name);
  const hostsConfig = scene.writeConfig({ link: { pods: { patchAnnotation: true } } }, "host.yaml");
  await scene.granted();
  scene.up("--cluster", host.name, "--config", hostsConfig);
  const secretOnHost = (name: string) => host.get(SECRET, { namespace: hostNamespace(tenant.name, namespace), name });
  const makeSecret = (name: string) =>
    tenant.create({ ...SECRET, metadata: { namespace, name }, stringData: { key: name } });
  const arrives = (name: string, as = name) =>
    until(`${as} has the tenant's value`, async () => (await secretOnHost(as))?.data?.key === btoa(name));
  const reading = (name: string, optional = false) => [{ ...APP, envFrom: [{ secretRef: { name, optional } }] }];
  await scene.launch("first");

  const optional = async () => {
    await scene.launch("optional", { containers: reading("optional", true), imagePullSecrets: [{ name: "pull" }] });
    for (const name of ["optional", "pull"]) {
      const metadata = { namespace: hostNamespace(tenant.name, namespace), name };
      await expect(host.create({ ...SECRET, metadata })).rejects.toMatchObject({ status: 409 });
    }
    const made = await makeSecret("optional");
    await arrives("optional");
    await tenant.delete(made);
    await until("it is empty again", async () => {
      const copy = await secretOnHost("optional");
      return copy && !copy.data;
    });
  };
  const madeByInitContainer = async () => {
    const pod = await scene.launch("late", { initContainers: [{ ...APP, name: "init" }], containers: reading("late") });
    expect((await scene.hostPodOf(pod))?.spec.containers[0]?.envFrom?.[0]?.secretRef?.name).toBe("podferry-env.late");
    expect(await secretOnHost("podferry-env.late")).toBeUndefined();
    await makeSecret("late");
    await arrives("late", "podferry-env.late");
  };
  const patched = async () => {
    await makeSecret("patched");
    const annotations = { [ANNOTATION.patch]: JSON.stringify({ spec: { containers: reading("patched") } }) };
    await scene.launch("patched", {}, { annotations });
    await arrives("patched");
  };
  const odd = async () => {
    const volumes = [{ name: "v", configMap: { name: "a".repeat(5000) } }];
    const containers = [{ ...APP, volumeMounts: [{ name: "v", mountPath: "/v" }] }];
    await isHeldUp(scene, await scene.submit("odd", { volumes, containers }), "MissingReference", /5000 characters/);
    await scene.launch("unmounted", { volumes: [...volumes, { name: "w", secret: { secretName: "absent" } }] });
  };
  const forged = async () => {
    const nodeName = `${id}-vault`;
    const other = await scene.addNamespace({ suffix: "other" });
    await makeSecret("smuggled");
    await tenant.create({ ...SERVICE, metadata: { namespace: other, name: "web" }, spec: { ports } });
    const pods = [
      await scene.submit("intruder", { nodeName, containers: reading("smuggled") }),
      await scene.submit("intruder", { nodeName }, { namespace: other }),
    ];
    // A mirror with no node is removed once it has no pod, so the pods come first.
    await host.create({ ...NODE, metadata: { name: nodeName } });
    await tenant.create({ ...NODE, metadata: { name: nodeName, labels: { [LABEL.host]: host.name } } });
    for (const pod of pods) await isHeldUp(scene, pod, "NodeNotLent", /vault/);
    const home = { name: hostNamespace(tenant.name, other) };
    await stays("nothing is made", async () => !(await secretOnHost("smuggled")) && !(await host.get(NAMESPACE, home)));
    await starts(scene, await scene.submit("rightful", { containers: reading("smuggled") }));
  };
  await Promise.all([optional(), madeByInitContainer(), patched(), odd(), forged()]);
});

test("a Service's copy outlives its namespace's pods and restarts, but not its original", async ({ scene: open }) => {
  const scene = await open();
  const { tenant, host, namespace } = scene;
  const home = hostNamespace(tenant.name, namespace);
  const make = (name: string) => tenant.create({ ...SERVICE, metadata: { namespace, name }, spec: { ports } });
  const copies = () => host.list(SERVICE, { namespace: home });
  const [ended, endedUnseen] = await Promise.all([make("ended"), make("ended-unseen"), make("kept")]);
  const first = scene.up();
  const pod = await scene.launch("first");
  const [, , kept] = await copies();

  await tenant.delete(pod);
  await until(
    "the pod's copies go",
    async () => !(await host.get(CONFIG_MAP, { namespace: home, name: "podferry-root-ca.crt" })),
  );
  await make("unused");
  await tenant.delete(ended);
  await until("one copy goes", async () => (await copies()).length === 2);
  await first.stop();
  await tenant.delete(endedUnseen);
  await scene.nats.restart();
  scene.up();
  await until("another copy goes", async () => (await copies()).length === 1);
  await scene.launch("second");
  expect(await copies()).toMatchObject([kept, { metadata: { name: "unused" } }]);
});

test("Services get the IP families that the host has, and keep their addresses", async ({
  scene: open,
  ownCluster,
}) => {
  const ranges = "--service-cluster-ip-range=10.96.0.0/16,fd00:10:96::/112";
  const [scene, { client: dualStack }] = await Promise.all([
    open({ nodes: 0 }),
    ownCluster({ apiServerFlags: [ranges] }),
  ]);
  const { namespace } = scene;
  const service = (name: string, spec: Service["spec"], within = "default"): Service => ({
    ...SERVICE,
    metadata: { namespace: within, name, labels: { [LABEL.copy]: "true" } },
    spec: { ports, ...spec },
  });
  await Promise.all([
    dualStack.create({ ...NAMESPACE, metadata: { name: namespace } }),
    scene.addNamespace({ on: scene.host }),
  ]);
  const originals = await Promise.all(
    [
      service("four", {}),
      service("six", { ipFamilies: ["IPv6"] }),
      service("both", { ipFamilies: ["IPv6", "IPv4"], ipFamilyPolicy: "RequireDualStack" }),
      service("headless", { clusterIP: "None" }),
      service("older", { ipFamilies: ["IPv6"] }),
    ].map((each) => dualStack.create(each)),
  );
  /** Copies the originals twice, and returns each copy's families. */
  const copyTo = async (client: KubeClient): Promise<object> => {
    const older = await client.create(service("older", {}, namespace));
    const context = {
      key: namespace,
      link: sampleLink(),
      now: new Date(),
      emit: async () => {},
      tenant: {
        get: async () => ({ object: { version: "1" } }),
        list: async () => originals.map((each) => ({ ...each, metadata: { ...each.metadata, namespace } })),
      },
      host: {
        get: async () => ({ object: { version: "0" } }),
        list: () => client.list(SERVICE, { namespace }),
        remembersSince: async () => undefined,
      },
      target: {
        create: (object: KubeObject) => client.create(object),
        patch: (object: KubeObject, patch: object) => client.patch(object, patch, { type: "merge" }),
      },
    };
    await serviceCopy.handle(undefined, context as unknown as LinkContext);
    // With no target, a second pass that wrote anything would throw.
    await serviceCopy.handle(undefined, { ...context, target: undefined } as unknown as LinkContext);
    expect((await client.get(SERVICE, older.metadata))?.spec.clusterIP).toBe(older.spec.clusterIP);
    const copies = await client.list(SERVICE, { namespace });
    return Object.fromEntries(copies.map(({ metadata, spec }) => [metadata.name, spec.ipFamilies?.join()]));
  };

  expect(await copyTo(dualStack)).toEqual({
    four: "IPv4",
    six: "IPv6",
    both: "IPv6,IPv4",
    headless: "IPv4,IPv6",
    older: "IPv4,IPv6",
  });
  expect(await copyTo(scene.host)).toEqual({
    four: "IPv4",
    six: "IPv4",
    both: "IPv4",
    headless: "IPv4,IPv6",
    older: "IPv4",
  });
});

test("a Service that changes faster than the host takes it holds up no pod", async ({ scene: open }) => {
  const scene = await open();
  const { tenant, host, namespace } = scene;
  const service = await tenant.create({ ...SERVICE, metadata: { namespace, name: "web" }, spec: { ports } });
  const copy = { namespace: hostNamespace(tenant.name, namespace), name: "web" };
  const portOnHost = async () => (await host.get(SERVICE, copy))?.spec.ports[0].targetPort;
  scene.up();
  await scene.launch("first");
  const removeWebhook = await mutatingWebhook(scene, () => sleep(500, []), "services");
  let port = 1000;
  let isChanging = true;
  const keepChanging = async () => {
    while (isChanging) {
      await tenant.patch(service, { spec: { ports: [{ port: 80, targetPort: ++port }] } });
      await sleep(50);
    }
  };
  const changing = keepChanging();
  try {
    await until("changes arrive", async () => (await portOnHost()) > 1020);
    for (const name of ["one", "two", "three"]) await scene.launch(name);
  } finally {
    isChanging = false;
    await changing;
    await removeWebhook();
  }
  await until("the last one does too", async () => (await portOnHost()) === port);
});
