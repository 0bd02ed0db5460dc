// ConfigMaps, Secrets and tokens reach the host, and nothing else that could give them away.
import { randomBytes } from "node:crypto";
import { pino } from "pino";
import { expect } from "vitest";
import { ask, Bus } from "../../shared/bus/mod.ts";
import { loadConfig } from "../../shared/config/mod.ts";
import { CONFIG_MAP, type Kind, type KubeObject, type Pod, SECRET } from "../../shared/k8s/mod.ts";
import { hostNamespace, tokenSecretName } from "../../shared/policy/mod.ts";
import { LABEL, linkLane } from "../../shared/protocol/mod.ts";
import { GET, LIST, TOKENS } from "../../shared/protocol/operations.ts";
import { allStreams } from "../support/all-streams.ts";
import { test, until } from "../support/mod.ts";
import { becomes } from "./pod-checks.ts";

const MEBIBYTE = 1 << 20;

interface Review {
  status: { authenticated?: boolean; user: { username: string; extra: Record<string, string[]> } };
}

test("1 MiB of settings and renewed tokens reach the host, and no stream or log", async ({ scene: open }) => {
  const scene = await open();
  const { tenant, host, namespace } = scene;
  const up = scene.workspace.podferry(["up", "--config", scene.config], { PODFERRY_LOG_LEVEL: "debug" });
  const metadata = { namespace, name: "big" };
  const copy = { namespace: hostNamespace(tenant.name, namespace), name: "big" };
  const [text, first, second] = [0, 1, 2].map(() => randomBytes(MEBIBYTE / 2).toString("hex")) as [
    string,
    string,
    string,
  ];
  const annotations = { "kubectl.kubernetes.io/last-applied-configuration": first.slice(0, 100) };
  await tenant.create({ ...CONFIG_MAP, metadata, data: { text } });
  await tenant.create({ ...SECRET, metadata: { ...metadata, annotations }, stringData: { key: first } });
  const volumes = [
    { name: "settings", configMap: { name: "big" } },
    { name: "secret", secret: { secretName: "big" } },
  ];
  const pod = await scene.launch("app", { volumes });
  const secretOnHost = async () => atob((await host.get(SECRET, copy))?.data?.key ?? "");
  expect((await host.get(CONFIG_MAP, copy))?.data?.text === text).toBe(true);
  expect((await secretOnHost()) === first).toBe(true);
  await tenant.patch({ ...SECRET, metadata }, { stringData: { key: second } });
  await until("the Secret follows", async () => (await secretOnHost()) === second);

  const tokenSecret = { ...SECRET, metadata: { ...copy, name: tokenSecretName(pod.metadata.uid ?? "") } };
  const mounted = async () => {
    const { data = {}, metadata } = (await host.get(SECRET, tokenSecret.metadata)) ?? tokenSecret;
    return { token: atob(Object.values<string>(data)[0] ?? ""), renewAt: Number(metadata.labels?.[LABEL.renewAt]) };
  };
  const issued = await mounted();
  expect(issued.renewAt - Date.now() / 1000).toBeGreaterThan(1500);
  expect(issued.renewAt - Date.now() / 1000).toBeLessThan(1810);
  // A time just ahead, so that it is podferry's timer that renews it.
  const soon = String(Math.ceil(Date.now() / 1000) + 2);
  await host.patch(tokenSecret, { metadata: { labels: { [LABEL.renewAt]: soon } } });
  await until("the token is renewed", async () => (await mounted()).token !== issued.token);
  const renewed = await mounted();
  expect(renewed.renewAt).toBeGreaterThanOrEqual(Number(soon) + 1800);
  const path = "/apis/authentication.k8s.io/v1/tokenreviews";
  const body = { spec: { token: renewed.token } };
  expect((await tenant.request<Review>("POST", path, { body })).status.user).toMatchObject({
    username: `system:serviceaccount:${namespace}:default`,
    extra: { "authentication.kubernetes.io/pod-uid": [pod.metadata.uid] },
  });
  expect((await host.request<Review>("POST", path, { body })).status.authenticated).toBeFalsy();

  const streams = await allStreams(scene);
  expect([streams.includes(tokenSecret.metadata.name), up.output().includes("mirrored")]).toEqual([true, true]);
  const secrets = [first, second, issued.token, renewed.token].flatMap((each) => [each, btoa(each)]);
  const pieces = secrets.flatMap((each) => [each.slice(0, 60), each.slice(-60)]);
  expect(pieces.filter((piece) => streams.includes(piece) || up.output().includes(piece))).toEqual([]);
});

test("the relay gives a host only what an unfinished, forwarded pod names", async ({ scene: open }) => {
  const scene = await open({ link: { pods: { namespaces: "!at-home" } } });
  const { tenant, namespace } = scene;
  scene.up();
  const atHome = await scene.addNamespace({ suffix: "home", labels: { "at-home": "yes" } });
  for (const metadata of [
    { namespace, name: "named" },
    { namespace, name: "other" },
    { namespace: atHome, name: "named" },
  ]) {
    await tenant.create({ ...SECRET, metadata, stringData: { key: "value" } });
  }
  const spec = { volumes: [{ name: "v", secret: { secretName: "named" } }] };
  const [forwarded, kept] = await Promise.all([
    scene.launch("app", spec),
    scene.submit("app", spec, { namespace: atHome }),
  ]);
  await becomes(scene, kept, "is kept at home", ({ status }) => status?.reason === "NotForwarded");

  const { nats, links } = loadConfig(scene.config);
  const [lane] = links.map((link) => linkLane(link, "tenant"));
  if (!lane) throw new Error("the scene has no link");
  const [bus, clusterId] = await Promise.all([Bus.connect(nats, pino({ level: "silent" })), tenant.id()]);
  const get = (kind: Kind, name: KubeObject["metadata"]) => ask(bus, lane, GET, { clusterId, kind, name });
  const tokens = ({ metadata: { namespace = "", name, uid = "" } }: Pod) =>
    ask(bus, lane, TOKENS, { namespace, name, uid });
  const notNeeded = /no forwarded pod needs it/;
  const noPod = /no such unfinished pod/;
  try {
    expect(await get(SECRET, { namespace, name: "named" })).toMatchObject({ object: { data: { key: btoa("value") } } });
    expect(Object.keys(await tokens(forwarded))).toHaveLength(1);

    await expect(get(SECRET, { namespace, name: "other" })).rejects.toThrow(notNeeded);
    await expect(get(SECRET, { namespace: atHome, name: "named" })).rejects.toThrow(notNeeded);
    await expect(get(CONFIG_MAP, { namespace, name: "named" })).rejects.toThrow(notNeeded);
    await expect(ask(bus, lane, LIST, { clusterId, kind: SECRET, namespace })).rejects.toThrow(notNeeded);
    await expect(tokens(kept)).rejects.toThrow(noPod);
    await expect(tokens({ ...forwarded, metadata: { ...forwarded.metadata, uid: "another" } })).rejects.toThrow(noPod);

    const hostPod = await until("it has a host pod", () => scene.hostPodOf(forwarded));
    await scene.setFate(hostPod, "exits-0");
    const copy = { namespace: hostPod.metadata.namespace, name: "named" };
    await until("the finished pod's Secret goes", async () => !(await scene.host.get(SECRET, copy)));
    await expect(get(SECRET, { namespace, name: "named" })).rejects.toThrow(notNeeded);
    await expect(tokens(forwarded)).rejects.toThrow(noPod);
  } finally {
    await bus.close();
  }
});
