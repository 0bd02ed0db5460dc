import { LEASE, TAINT } from "../../shared/model/mod.ts";
import { type Run, type Scene, stays, test, until } from "../support/mod.ts";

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
  const [tenantSide, hostSide] = [scene.up("--cluster", scene.tenant.name), scene.up("--cluster", scene.host.name)];
  await until("the mirror has a lease", () => renewedAt(scene), 60_000);
  await hostSide.stop("SIGKILL");
  await tenantSide.says("is silent", 60_000);
  return tenantSide;
}

test.concurrent("a lost host's leases lapse", async ({ scene }) => {
  const s = await scene();
  await loseHost(s);
  const lostAt = Date.now();
  // A renewal that was under way may still arrive, but no later round, and rounds are ten seconds apart.
  await stays("no renewal begins", async () => Date.parse((await renewedAt(s)) ?? "") < lostAt + 2000, 13_000);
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

test.concurrent("a lost bus is no lost host: leases are kept, and work goes on when it is back", async ({
  scene,
  expect,
}) => {
  const s = await scene();
  const up = s.up();
  await until("the mirror has a lease", () => renewedAt(s), 60_000);
  await s.nats.stop();
  // The second renewal comes later than a silent host would have been given up.
  await renewal(s);
  await renewal(s);
  expect(up.output()).not.toContain("is silent");
  await s.nats.start();
  await s.launch("app");
});
