import { connect } from "nats";
import { loadConfig } from "../../shared/config/mod.ts";
import type { KubeObject } from "../../shared/k8s/mod.ts";
import type { LinkConfig } from "../../shared/policy/mod.ts";
import {
  type Change,
  clusterLane,
  envelopeOf,
  type Lane,
  leaderStream,
  linkLane,
  NODE_VIEW,
  relaySubject,
  subjectOf,
  subjectPrefix,
} from "../../shared/protocol/mod.ts";
import { GET, HEARTBEAT, LIST, REPAIR, SUBSCRIBE, TOKENS } from "../../shared/protocol/operations.ts";
import { isReady, test, until, useTimers } from "../support/mod.ts";

useTimers({ streamCheckMs: 1000 });

const GARBAGE = ["", "\u0000\u001b[2J{", "null", "[]", '{"specversion":"1.0","id":"1","data":{"metadata":7}}'];

function event({ cluster, link }: Lane, object: KubeObject, change: Change): string {
  return JSON.stringify({ ...envelopeOf(object, change, { cluster, link, time: new Date() }), data: object });
}

test("garbage and forgeries on every stream and relay subject harm nothing", async ({
  scene,
  expect,
  onTestFinished,
}) => {
  const s = await scene();
  const up = s.up();
  const pod = await s.launch("app");
  const [hostPod, mirror] = await Promise.all([s.hostPodOf(pod), until("it has a mirror", () => s.mirror())]);
  const link = loadConfig(s.config).links[0] as LinkConfig;
  const fromTenant = linkLane(link, "tenant");
  const fromHost = linkLane(link, "host");
  const connection = await connect({ servers: s.nats.url });
  onTestFinished(() => connection.close());
  const store = (lane: Lane, object: KubeObject, text: string) =>
    connection.request(subjectPrefix("state", lane) + subjectOf(lane, object, object.metadata), text, {
      timeout: 10_000,
    });

  const questions = [HEARTBEAT, SUBSCRIBE, REPAIR, GET, LIST].flatMap(({ name }) =>
    [fromTenant, fromHost].map((lane) => relaySubject(lane, name)),
  );
  for (const subject of [...questions, relaySubject(fromTenant, TOKENS.name)]) {
    const reply = await connection.request(subject, "[", { timeout: 10_000 });
    expect(reply.json(), subject).toEqual({ error: expect.stringContaining("malformed") });
  }
  const ask = async (operation: string, question: object) =>
    (
      await connection.request(relaySubject(fromTenant, operation), JSON.stringify(question), { timeout: 10_000 })
    ).json();
  const secret = { kind: { apiVersion: "v1", kind: "Secret" }, name: { namespace: s.namespace, name: "unnamed" } };
  expect(await ask(GET.name, { ...secret, clusterId: await s.tenant.id() })).toHaveProperty("error");
  expect(await ask(TOKENS.name, { ...pod.metadata, uid: "another" })).toHaveProperty("error");

  // Well-formed lies: that the pod is gone on either side, and that its node is.
  const view = { ...NODE_VIEW, metadata: { name: s.node.name } };
  await store(fromTenant, pod, event(fromTenant, pod, "deleted"));
  await store(fromHost, view, event(fromHost, view, "deleted"));
  const stranger = { ...pod, metadata: { ...pod.metadata, name: "stranger", uid: "forged" } };
  await store(fromTenant, stranger, event({ ...fromTenant, cluster: "elsewhere" }, stranger, "changed"));
  await up.says("dropped a malformed message");

  for (const lane of [fromTenant, fromHost, clusterLane(s.tenant.name), clusterLane(s.host.name)]) {
    for (const [index, text] of GARBAGE.entries()) {
      connection.publish(`${subjectPrefix("history", lane)}pod.junk.${index}`, text);
      connection.publish(`${subjectPrefix("state", lane)}pod.junk.${index}`, text);
      for (const object of [pod, mirror, view]) await store(lane, object, text);
    }
    connection.publish(`${subjectPrefix("state", lane)}_epoch`, "junk");
    connection.publish(leaderStream(lane.cluster).subject, "junk");
  }

  await s.launch("later");
  await s.tenant.patch(pod, { metadata: { labels: { still: "followed" } } });
  await until("the first pod is followed", async () => (await s.hostPodOf(pod))?.metadata.labels?.still);
  expect((await s.hostPodOf(pod))?.metadata.uid).toBe(hostPod?.metadata.uid);
  expect((await s.mirror())?.metadata.uid).toBe(mirror.metadata.uid);
  expect(await s.hostPodOf("stranger")).toBeUndefined();
  await until("the first pod is Ready", async () => isReady((await s.tenantPod(pod)) ?? s.pod("app")));
  expect(up.output()).not.toContain("\u001b[2J");
});
