// What one change costs among ten Services or namespaces, and among a thousand. Proxies count podferry's requests alone.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Cluster, waitFor } from "../../infra/lab/mod.ts";
import { CONFIG_MAP, NAMESPACE, type ObjectName, SERVICE } from "../../shared/k8s/mod.ts";
import { hostNamespace, systemNamespace } from "../../shared/policy/mod.ts";
import { type CountingProxy, proxyBefore } from "../support/proxy-before.ts";
import { cpuMs, load } from "./gauges.ts";
import { Rig } from "./rig.ts";
import type { Row } from "./scenarios.ts";
import { inParallel } from "./workload.ts";

const CHANGES = 60;
/** Long enough for all that a change causes, so that no two share a call. */
const GAP_MS = 250;
/** Longer than the timer by which a new copy is looked at once more. */
const SETTLE_MS = 20_000;
const PATIENCE = { timeoutMs: 600_000 };
/** Leases, the list of their nodes, and the probe of a cluster's identity go by the clock, so they are no part of a change. */
const BY_THE_CLOCK = /\/leases\b|\/nodes\?|\/namespaces\/kube-system$|watch=/;

interface Cost {
  requests: number;
  cpu: number;
}

type Costs = Record<string, Cost>;

export async function network(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const measure of [amongServices, amongNamespaces]) {
    const few = await measure(10);
    const many = await measure(1000);
    for (const [change, { requests, cpu }] of Object.entries(few)) {
      const { requests: moreRequests = 0, cpu: moreCpu = 0 } = many[change] ?? {};
      rows.push([`${change}: requests`, `${requests.toFixed(2)} and ${moreRequests.toFixed(2)}`, "the same"]);
      rows.push([`${change}: CPU`, `${cpu.toFixed(1)} and ${moreCpu.toFixed(1)} ms`, "about the same"]);
    }
  }
  return rows;
}

function amongServices(count: number): Promise<Costs> {
  const services = Array.from({ length: count }, (_, index) => ({ namespace: "shop", name: `web-${index}` }));
  return withServices(services, async (rig, costOf) => ({
    "a changed Service, of 10 and 1,000 in its namespace": await costOf((round) => changePort(rig, round)),
    "a Service made or deleted there": await costOf((round) => makeOrDeleteService(rig, round)),
  }));
}

function amongNamespaces(count: number): Promise<Costs> {
  const services = Array.from({ length: count }, (_, index) => ({
    namespace: index ? `shop-${index}` : "shop",
    name: "web-0",
  }));
  return withServices(services, async (rig, costOf) => ({
    "a changed Service, among 10 and 1,000 namespaces": await costOf((round) => changePort(rig, round)),
    "a namespace made or deleted there": await costOf((round) => makeOrDeleteNamespace(rig, round)),
  }));
}

type Change = (round: number) => Promise<unknown>;

function withServices(
  services: ObjectName[],
  measure: (rig: Rig, costOf: (change: Change) => Promise<Cost>) => Promise<Costs>,
): Promise<Costs> {
  return Rig.use(2, async (rig) => {
    const proxies = await Promise.all([rig.host, ...rig.tenants].map((cluster) => counted(rig, cluster)));
    const namespaces = [...new Set(services.map(({ namespace = "" }) => namespace))];
    await inParallel(namespaces, 8, (name) => rig.tenant.create({ ...NAMESPACE, metadata: { name } }));
    await inParallel(services, 8, (name) => makeService(rig, name));
    rig.linkSettings = { dns: true };
    await rig.startPodferry();
    const copies = async () => (await rig.host.client.list(SERVICE, { labelSelector: "podferry.dev/copy" })).length;
    await waitFor(
      "every Service is copied",
      async () => (await sleep(1000).then(copies)) === services.length,
      PATIENCE,
    );
    const isQuiet = async (): Promise<boolean> => (await requestsDuring(proxies, () => sleep(SETTLE_MS))) === 0;
    await waitFor("podferry has nothing left to do", isQuiet, PATIENCE);
    try {
      return await measure(rig, (change) => costOf(change, rig, proxies));
    } finally {
      for (const proxy of proxies) proxy.close();
    }
  });
}

async function counted(rig: Rig, { name, kubeconfig, client }: Cluster): Promise<CountingProxy> {
  const file = join(rig.lab.folder, `${name}.counted`);
  rig.kubeconfigs.set(name, file);
  return proxyBefore({ kubeconfig, server: client.server }, (text) => {
    writeFileSync(file, text);
    return file;
  });
}

/** The same changes come first to warm up. What an idle podferry takes in that time is subtracted. */
async function costOf(change: Change, rig: Rig, proxies: CountingProxy[]): Promise<Cost> {
  const run = async (): Promise<void> => {
    for (let round = 0; round < CHANGES; round++) await change(round).then(() => sleep(GAP_MS));
  };
  await run();
  const idle = await load(rig.pids, 10);
  const before = cpuMs(rig.pids);
  const began = performance.now();
  const requests = await requestsDuring(proxies, run);
  const cpu = cpuMs(rig.pids) - before - idle * (performance.now() - began);
  return { requests: requests / CHANGES, cpu: cpu / CHANGES };
}

async function requestsDuring(proxies: CountingProxy[], work: () => Promise<unknown>): Promise<number> {
  for (const { requests } of proxies) requests.length = 0;
  await work();
  return proxies.flatMap(({ requests }) => requests).filter(({ url }) => !BY_THE_CLOCK.test(url)).length;
}

function makeService({ tenant }: Rig, metadata: ObjectName): Promise<unknown> {
  return tenant.create({ ...SERVICE, metadata, spec: { ports: [{ port: 80 }] } });
}

function copyOf({ tenant, host }: Rig, name: string) {
  return host.client.get(SERVICE, { namespace: hostNamespace(tenant.name, "shop"), name });
}

async function changePort(rig: Rig, round: number): Promise<void> {
  const port = 8000 + round;
  await rig.tenant.patch(
    { ...SERVICE, metadata: { namespace: "shop", name: "web-0" } },
    { spec: { ports: [{ port }] } },
  );
  await waitFor("the copy follows", async () => (await copyOf(rig, "web-0"))?.spec.ports?.[0]?.port === port);
}

async function makeOrDeleteService(rig: Rig, round: number): Promise<void> {
  const metadata = { namespace: "shop", name: "extra" };
  const isMade = round % 2 === 0;
  await (isMade ? makeService(rig, metadata) : rig.tenant.delete({ ...SERVICE, metadata }));
  await waitFor("the copy follows", async () => Boolean(await copyOf(rig, metadata.name)) === isMade);
}

async function makeOrDeleteNamespace({ tenant, host }: Rig, round: number): Promise<void> {
  const namespace = { ...NAMESPACE, metadata: { name: "extra" } };
  const isMade = round % 2 === 0;
  if (isMade) {
    await tenant.create(namespace);
  } else {
    await tenant.delete(namespace);
    // The tenant runs no controller that would finish the deletion.
    await tenant.request("PUT", "/api/v1/namespaces/extra/finalize", {
      body: { ...namespace, spec: { finalizers: [] } },
    });
  }
  const corefile = () => host.client.get(CONFIG_MAP, { namespace: systemNamespace(tenant.name), name: "dns" });
  await waitFor(
    "the Corefile follows",
    async () => (await corefile())?.data?.Corefile?.includes(" .extra.svc.") === isMade,
  );
}
