// What a claim costs in API requests. The controllers and the provisioner make many, so proxies count podferry's alone.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Cluster, Lab, waitFor } from "../../infra/lab/mod.ts";
import { startChild } from "../../infra/programs/mod.ts";
import { isReady, NODE, PERSISTENT_VOLUME, POD, STORAGE_CLASS, VOLUME_CLAIM } from "../../shared/k8s/mod.ts";
import type { KubeClient } from "../../shared/kube/mod.ts";
import { type CountingProxy, proxyBefore } from "../support/proxy-before.ts";
import type { Row } from "./scenarios.ts";
import { inParallel } from "./workload.ts";

const CLAIMS = 100;
const IDLE_SECONDS = 60;
const PATIENCE = { timeoutMs: 300_000 };

/** The requests that are not for a pod, a node or a lease. Each live read over the relay also asks who the cluster is. */
const FOR_CLAIMS = /\/(persistentvolumes|persistentvolumeclaims|storageclasses|events)\b(?!.*watch=)/;

export async function claims(): Promise<Row[]> {
  const lab = new Lab({ progress: console.error });
  const proxies: CountingProxy[] = [];
  const save = (name: string, text: string): string => {
    writeFileSync(join(lab.folder, name), text);
    return join(lab.folder, name);
  };
  const [tenant, host] = await Promise.all([lab.cluster("tenant"), lab.cluster("host")]);
  const counted = async ({ name, kubeconfig, client }: Cluster) => {
    const proxy = await proxyBefore({ kubeconfig, server: client.server }, (text) => save(`${name}.counted`, text));
    proxies.push(proxy);
    return [name, { kubeconfig: proxy.kubeconfig }];
  };
  const clusters = Object.fromEntries(await Promise.all([tenant, host].map(counted)));
  // With direct placement, the host's scheduler puts no Event on a pod.
  const links = [{ tenant: tenant.name, host: host.name, storage: true, pods: { placement: "direct" } }];
  const config = save("podferry.yaml", JSON.stringify({ clusters, links }));
  const logFile = join(lab.folder, "podferry.log");
  const podferry = startChild(process.execPath, ["dist/podferry.mjs", "up", "--config", config], { logFile });
  try {
    await Promise.all(["node-1", "node-2"].map((name) => lab.node(host.client, name)));
    await (await lab.provisioner(host.client)).addClass("fast", { isDefault: true });
    return await measure(tenant.client, proxies);
  } finally {
    await podferry.stop();
    for (const proxy of proxies) proxy.close();
    await lab.close();
  }
}

async function measure(tenant: KubeClient, proxies: CountingProxy[]): Promise<Row[]> {
  const during = async (work: () => Promise<unknown>, divisor = CLAIMS): Promise<string> => {
    for (const { requests } of proxies) requests.length = 0;
    await work();
    await sleep(3000);
    const urls = proxies.flatMap(({ requests }) => requests.map(({ url }) => url));
    const ofClaims = urls.filter((url) => FOR_CLAIMS.test(url));
    const ofEvents = ofClaims.filter((url) => url.includes("/events"));
    const share = ({ length }: string[]): string => (length / divisor).toFixed(2);
    return `${share(ofClaims)} (${share(ofEvents)} for Events)`;
  };
  const isOffered = async () => (await tenant.list(STORAGE_CLASS)).length > 0 && (await tenant.list(NODE)).length === 2;
  await waitFor("the tenant has its class and its mirrors", isOffered, PATIENCE);
  await store(tenant, ["warm-up"]);
  await sleep(3000);

  const names = Array.from({ length: CLAIMS }, (_, index) => `db-${index}`);
  const made = await during(() => store(tenant, names));
  const idle = await during(() => sleep(IDLE_SECONDS * 1000), 1);
  const deleted = await during(() => giveUp(tenant, names));
  return [
    ["API requests a claim, until its pod runs", made, "at most 6"],
    [`API requests of ${CLAIMS} idle claims in ${IDLE_SECONDS} s`, idle, "0"],
    ["API requests to delete a claim's volume", deleted],
  ];
}

async function store(tenant: KubeClient, names: string[]): Promise<void> {
  await inParallel(names, 8, async (name) => {
    const metadata = { namespace: "default", name };
    const size = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    await tenant.create({ ...VOLUME_CLAIM, metadata, spec: size });
    const volumes = [{ name: "data", persistentVolumeClaim: { claimName: name } }];
    const containers = [
      { name: "app", image: "example.test/app:1", volumeMounts: [{ name: "data", mountPath: "/data" }] },
    ];
    await tenant.create({ ...POD, metadata, spec: { automountServiceAccountToken: false, volumes, containers } });
  });
  await waitFor("every pod is Ready", async () => (await tenant.list(POD)).every(isReady), PATIENCE);
}

async function giveUp(tenant: KubeClient, names: string[]): Promise<void> {
  await inParallel(names, 8, async (name) => {
    const metadata = { namespace: "default", name };
    await tenant.delete({ ...POD, metadata }, { gracePeriodSeconds: 0 });
    await tenant.delete({ ...VOLUME_CLAIM, metadata });
  });
  await waitFor("their stand-ins are gone", async () => (await tenant.list(PERSISTENT_VOLUME)).length === 1, PATIENCE);
}
