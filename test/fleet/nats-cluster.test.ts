import { connect } from "nats";
import { isReady, type Pod } from "../../shared/k8s/mod.ts";
import { startNatsCluster, test, until, useTimers } from "../support/mod.ts";
import { accountsFor, passwordOf, startSite } from "./sites.ts";

useTimers({ leaderKeyUpkeepMs: 2000 });

test.concurrent("three servers with accounts keep replicated streams, and pods flow after one is lost", async ({
  scene,
  workspace,
  expect,
}) => {
  const s = await scene();
  const servers = await startNatsCluster(workspace, await accountsFor(s));
  const urls = servers.map(({ url }) => url);
  for (const cluster of [s.tenant, s.host]) startSite(s, cluster, { servers: urls });
  const first = await s.launch("first");
  const hostPod = await s.hostPodOf(first);

  const connection = await connect({ servers: urls, user: s.tenant.name, pass: passwordOf(s.tenant) });
  const { streams } = await connection.jetstreamManager();
  const { config, cluster } = await streams.info(`podferry_state_${s.tenant.name}_${s.host.name}_tenant`);
  await connection.close();
  expect(config.num_replicas).toBe(3);

  const leader = servers.find(({ name }) => name === cluster?.leader);
  expect(leader).toBeDefined();
  await leader?.stop();
  await s.launch("second");
  expect((await s.hostPodOf(first))?.metadata.uid).toBe(hostPod?.metadata.uid);
});

test.concurrent("podferry starts while one of three servers is down, and replicates when it is back", {
  timeout: 240_000,
}, async ({ scene, workspace }) => {
  const s = await scene();
  const servers = await startNatsCluster(workspace);
  await servers[0]?.stop();
  s.writeConfig({ config: { nats: { url: servers.map(({ url }) => url) } } });
  s.up();
  await s.submit("app");
  // Until NATS gives the server up, it may pick it to lead a new stream or consumer, and each then waits for an election.
  await until("app is Ready", async () => isReady((await s.tenantPod("app")) as Pod), 150_000);

  await servers[0]?.start();
  const connection = await connect({ servers: servers[1]?.url });
  const { streams } = await connection.jetstreamManager();
  await until("state and the leaders' keys are replicated", async () => {
    const inMemory = (await streams.list().next()).filter(({ config }) => config.storage === "memory");
    return inMemory.length === 6 && inMemory.every(({ config }) => config.num_replicas === 3);
  }).finally(() => connection.close());
  await s.launch("later");
});

test.concurrent("podferry starts while NATS still counts on a server that has just died", {
  timeout: 240_000,
}, async ({ scene, workspace }) => {
  const s = await scene();
  const servers = await startNatsCluster(workspace);
  const connection = await connect({ servers: servers[1]?.url });
  await until("all three servers have joined", async () => {
    const { streams } = await connection.jetstreamManager({ timeout: 1000 });
    return streams.add({ name: "joined", num_replicas: 3 });
  }).finally(() => connection.close());
  await servers[0]?.stop();
  s.writeConfig({ config: { nats: { url: servers.map(({ url }) => url) } } });
  s.up();
  await s.submit("app");
  await until("app is Ready", async () => isReady((await s.tenantPod("app")) as Pod), 180_000);
});
