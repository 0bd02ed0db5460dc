import { connect, StorageType } from "nats";
import { expect } from "vitest";
import { NAMESPACE, NODE } from "../../shared/k8s/mod.ts";
import { type Nats, test, until } from "../support/mod.ts";

async function streamsOf({ url }: Nats, add?: string): Promise<string[]> {
  const connection = await connect({ servers: url });
  const { streams } = await connection.jetstreamManager();
  if (add) await streams.add({ name: add, storage: StorageType.File });
  return streams
    .names()
    .next()
    .finally(() => connection.close());
}

test("a scene's NATS keeps its files over a restart, and loses them in a wipe", async ({ scene }) => {
  const { nats } = await scene({ nodes: 0 });
  await streamsOf(nats, "kept");
  await nats.restart();
  expect(await streamsOf(nats)).toEqual(["kept"]);
  await nats.wipe();
  expect(await streamsOf(nats)).toEqual([]);
});

test("a scene takes away all that is its own, and nothing of another's", async ({ scene }) => {
  const [s, other] = await Promise.all([scene(), scene()]);
  await s.tenant.create({
    ...NODE,
    metadata: { name: "renamed-mirror", labels: { "podferry.dev/host": s.host.name } },
  });
  await s.submit("web", { nodeName: "renamed-mirror" });
  expect((await s.kubectl(s.tenant, "get", "pods", "-o", "name")).stdout).toBe("pod/web\n");

  await s.close();
  expect(await s.tenantPod("web")).toBeUndefined();
  expect(await s.mirror("renamed-mirror")).toBeUndefined();
  expect(await s.host.get(NODE, { name: s.node.name })).toBeUndefined();
  expect(await s.host.get(NODE, { name: other.node.name })).toBeDefined();
  await until("the namespace is gone", async () => !(await s.tenant.get(NAMESPACE, { name: s.namespace })));
});
