// What all links share on the bus: the connection and the elections.
import { LeaderKey } from "../../shared/bus/leader-key.ts";
import { Bus, campaign } from "../../shared/bus/mod.ts";
import { SILENT } from "../simulation/silent.ts";
import { startNats, test, until, useTimers, type Workspace } from "../support/mod.ts";

useTimers({ leaderKeyLifeMs: 2500 });

/** A key that was taken and then left to expire, as by a process that gets no CPU. */
async function starved(workspace: Workspace) {
  const nats = await startNats(workspace, "nats");
  const bus = await Bus.connect({ urls: [nats.url] }, SILENT);
  const elections = new AbortController();
  await campaign(bus, "dev", { isFit: () => true, lead: async () => elections.abort() }, elections.signal);
  const key = new LeaderKey(bus, "dev");
  await until("it is taken", () => key.take());
  const isGone = async () => (await bus.api(({ streams }) => streams.info("podferry_leader_dev"))).state.messages === 0;
  await until("it expires", isGone);
  return { bus, key };
}

test("the term goes on where nobody else has led", async ({ workspace, expect, onTestFinished }) => {
  const { bus, key } = await starved(workspace);
  onTestFinished(() => bus.close());
  expect(key.isTrusted).toBe(false);
  expect(await key.renew()).toBe(true);
  expect(key.isTrusted).toBe(true);
  expect(await new LeaderKey(bus, "dev").take()).toBe(false);
});

test("the term ends where another leads, or has led and gone", async ({ workspace, expect, onTestFinished }) => {
  const { bus, key } = await starved(workspace);
  onTestFinished(() => bus.close());
  const rival = new LeaderKey(bus, "dev");
  expect(await rival.take()).toBe(true);
  expect(await key.renew()).toBe(false);
  await rival.release();
  expect(await key.renew()).toBe(false);
  expect(key.isTrusted).toBe(false);
  expect(await new LeaderKey(bus, "dev").take()).toBe(true);
});

test("a subject that is too long fails alone, and the connection stays", async ({
  workspace,
  expect,
  onTestFinished,
}) => {
  const bus = await Bus.connect({ urls: [(await startNats(workspace, "nats")).url] }, SILENT);
  onTestFinished(() => bus.close());
  await expect(bus.request("a".repeat(5000))).rejects.toThrow("is too long for NATS");
  await bus.api((jetStream) => jetStream.getAccountInfo());
  expect(bus.outages).toBe(0);
});
