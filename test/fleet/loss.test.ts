import { setTimeout as sleep } from "node:timers/promises";
import { LEASE, type Node } from "../../shared/k8s/mod.ts";
import { TIMERS } from "../../shared/policy/mod.ts";
import { LABEL, TAINT } from "../../shared/protocol/mod.ts";
import { ApiProxy } from "../faults/api-proxy.ts";
import { QUICK_RECOVERY, type Run, type Scene, stays, test, until, useTimers } from "../support/mod.ts";

useTimers({ ...QUICK_RECOVERY, leaseRenewalMs: 2000 });

async function renewedAt({ tenant, node }: Scene): Promise<string | undefined> {
  return (await tenant.get(LEASE, { namespace: "kube-node-lease", name: node.name }))?.spec.renewTime;
}

async function renewal(scene: Scene): Promise<void> {
  const before = await renewedAt(scene);
  await until("the lease is renewed", async () => (await renewedAt(scene)) !== before);
}

async function isHeld(scene: Scene): Promise<boolean | undefined> {
  return (await scene.mirror())?.spec?.taints?.some(({ key }) => key === TAINT.hostLost);
}

/** Runs both sides until the mirror has its lease, and then kills the host's. */
async function loseHost(scene: Scene): Promise<Run> {
  const tenantSide = scene.up("--cluster", scene.tenant.name);
  const hostSide = scene.up("--cluster", scene.host.name);
  await until("the mirror has a lease", () => renewedAt(scene), 60_000);
  await hostSide.stop("SIGKILL");
  await tenantSide.says("is silent", 60_000);
  return tenantSide;
}

test.concurrent("a lost host's leases lapse", async ({ scene }) => {
  const s = await scene();
  await loseHost(s);
  const lostAt = Date.now();
  // A renewal that was under way may still arrive, but no later round.
  const isLapsing = async () => Date.parse((await renewedAt(s)) ?? "") < lostAt + 2000;
  await stays("no renewal begins", isLapsing, TIMERS.leaseRenewalMs + 3000);
});

test.concurrent("with onHostLoss: hold, its leases are kept and its mirrors take no pods until it is back", async ({
  scene,
}) => {
  const s = await scene({ link: { nodes: { onHostLoss: "hold" } } });
  await loseHost(s);
  await until("the mirror is tainted", () => isHeld(s));
  await renewal(s);
  s.up("--cluster", s.host.name);
  await until("the taint is gone", async () => !(await isHeld(s)));
  await s.launch("app");
});

test.concurrent("a lost bus is no lost host: leases are kept, by a restarted process too, and work goes on when it is back", async ({
  scene,
  expect,
}) => {
  const s = await scene();
  const up = s.up();
  await until("the mirror has a lease", () => renewedAt(s), 60_000);
  await s.nats.stop();
  // The second renewal comes later than a silent host would have been given up.
  await renewal(s);
  await sleep(TIMERS.peerSilenceMs + TIMERS.heartbeatMs);
  await renewal(s);
  expect(up.output()).not.toContain("is silent");
  await up.stop("SIGKILL");
  s.up();
  await renewal(s);
  await s.nats.start();
  await s.launch("app");
});

test.concurrent("a leader that loses its way to the host gives way to a replica that has one", async ({
  scene,
  workspace,
}) => {
  const s = await scene();
  const proxy = new ApiProxy(workspace, s.host);
  const clusters = {
    [s.tenant.name]: { kubeconfig: s.tenant.kubeconfig },
    [s.host.name]: { kubeconfig: await proxy.listen() },
  };
  await s.up("--config", s.writeConfig({ config: { clusters } }, "proxied.yaml")).says("host's side is running");
  const replica = s.up();
  proxy.isDown = true;
  proxy.cutWatches();
  await replica.says(`is now the bridge of ${s.host.name}`, 60_000);
  await s.launch("app");
});

test.concurrent("a pod whose mirror is lost to the link leaves no host pod behind", async ({ scene }) => {
  const s = await scene();
  s.up();
  const pod = await s.launch("app");
  const log = s.start("events", "--follow", "--since", "1h", "--object", `${s.namespace}/app`, "-o", "json");
  // With no such label at all, it would be a node of the shared tenant's own, and taint the other scenes' mirrors.
  await s.tenant.patch((await s.mirror()) as Node, { metadata: { labels: { [LABEL.host]: "elsewhere" } } });
  await s.tenant.patch(pod, { metadata: { labels: { strayed: "yes" } } });
  await log.says("strayed");
  await s.tenant.delete(pod, { gracePeriodSeconds: 0 });
  await until("the host pod is gone", async () => !(await s.hostPodOf(pod)));
});
