import { NAMESPACE, SELECTED_NODE, STORAGE_CLASS, VOLUME_CLAIM } from "../../shared/k8s/mod.ts";
import { hostNamespace, hostsOf, volumeNameFor } from "../../shared/policy/mod.ts";
import { isHeldUp, starts } from "../rules/pod-checks.ts";
import { test, until, useTimers } from "../support/mod.ts";
import { eventOn, findingsOf, statusOf } from "../sync/reports.ts";
import { claimOf, classOf, giveUp, hostClaimOf, lend, mounting, offered, standInOf, store } from "./lending.ts";

useTimers({ claimPatienceMs: 1000, longestFailureRetryMs: 1000, unboundClaimRecheckMs: 1000 });

const QUOTA = { apiVersion: "v1", kind: "ResourceQuota" };

test("each fault shows on its claim or pod, deletes nothing, and holds up no other claim", async ({
  scene,
  expect,
}) => {
  const s = await scene();
  const { tenant, host, namespace } = s;
  const { disks, link } = await lend(s, { fast: {} });
  const own = { provisioner: "own.example.test", volumeBindingMode: "WaitForFirstConsumer" };
  await tenant.create({ ...STORAGE_CLASS, metadata: { name: classOf(s, "own") }, ...own });
  s.writeConfig({ link });
  await s.granted();
  const up = s.up();
  await offered(s, "fast");
  const [lost, orphan] = await Promise.all(["lost", "orphan"].map((name) => store(s, claimOf(s, name))));
  const metadata = { namespace: hostNamespace(tenant.name, namespace), name: "room" };
  const quota = await host.create({ ...QUOTA, metadata, spec: { hard: { "requests.storage": "10Gi" } } });
  await until("the quota counts", async () => (await host.get(quota, metadata)).status?.used);

  const on = (node: string, claim) =>
    tenant.create({ ...claim, metadata: { ...claim.metadata, annotations: { [SELECTED_NODE]: node } } });
  const snapshot = { dataSource: { apiGroup: "snapshot.storage.k8s.io", kind: "VolumeSnapshot", name: "monday" } };
  const hostileSource = { dataSource: { kind: VOLUME_CLAIM.kind, name: "../> ".repeat(4000) } };
  const faults = [
    [claimOf(s, "unlent", "gold"), "ClassNotLent", /class \w+-gold, and lends \w+-fast.*storage.classes/],
    [claimOf(s, "own", "own"), "ClassNotServed", /storage.standFor/],
    [claimOf(s, "huge", "fast", {}, "1Ti"), "HostRefused", /exceeded quota: room.*ask for less/],
    [claimOf(s, "restored", "fast", snapshot), "DataSourceNotServed", /VolumeSnapshot monday.*only from a claim/],
    [claimOf(s, "hostile", "fast", hostileSource), "DataSourceNotServed", /is not found/],
  ] as const;
  const claims = await Promise.all(faults.map(([claim]) => on(s.node.name, claim)));
  const nowhere = await on("a >.".repeat(4000), claimOf(s, "nowhere"));
  const [waiting, misnamed] = await Promise.all([
    s.submit("huge", { ...mounting("huge"), nodeName: s.node.name }),
    s.submit("misnamed", { ...mounting("é *".repeat(5000)), nodeName: s.node.name }),
  ]);
  for (const [at, [, reason, cause]] of faults.entries()) expect(await eventOn(s, claims[at], reason)).toMatch(cause);
  await isHeldUp(s, misnamed, "VolumeNotOnHost", /is not found/);
  await until("a node that is not there is withdrawn", async () => {
    return !(await tenant.get(nowhere, nowhere.metadata)).metadata.annotations[SELECTED_NODE];
  });
  await store(s, claimOf(s, "meanwhile"));

  const traced = (await s.cli("trace", `${namespace}/huge`)).stdout;
  expect(traced).toMatch(/claim huge held up: HostRefused.*CLAIM huge.*It waits for: the claim huge: HostRefused/s);
  await host.delete(quota);
  await starts(s, waiting);
  expect((await s.cli("trace", `${namespace}/huge`)).stdout).toMatch(
    /host claim for huge: Bound.*host pod created.*Nothing/s,
  );

  await tenant.delete(lost.pod, { gracePeriodSeconds: 0 });
  await host.delete(await hostClaimOf(s, lost.claim));
  await until("the host's owner has deleted a volume", () => disks.deleted.length > 0);
  await isHeldUp(s, await s.submit("again", mounting("lost")), "VolumeLost", /no empty volume in its place/);
  expect(await eventOn(s, lost.claim, "VolumeLost")).toContain(volumeNameFor(lost.claim));

  await tenant.delete(await standInOf(s, orphan.claim));
  await giveUp(s, orphan);
  await until("the stand-in is gone", async () => !(await standInOf(s, orphan.claim)));
  const listed = { name: volumeNameFor(orphan.claim), size: "1Gi", claim: `${namespace}/orphan` };
  const sides = [[], ["--cluster", host.name], ["--cluster", tenant.name]];
  for (const status of await Promise.all(sides.map((flags) => statusOf(s, ...flags)))) {
    expect(status).toMatchObject({ orphans: [listed], unknownOrphans: [] });
  }
  expect([disks.made.length, disks.deleted]).toEqual([4, [lost.volume]]);
  expect(await hostClaimOf(s, lost.claim)).toBeUndefined();
  expect(up.output()).not.toMatch(/lost the connection|is too long for NATS|TypeError|Cannot read|"level":"error"/);
});

test("two hosts share a class, storage needs both sites, and down takes one host's part", async ({ scene, expect }) => {
  const s = await scene();
  const { tenant, host, spare } = s;
  await s.addNode({ on: spare });
  const [east, west] = await Promise.all([lend(s, { fast: {}, cold: {} }), lend(s, { fast: {} }, spare)]);
  const linksWith = (second: object) => [s.link(east.link), s.link({ ...west.link, host: spare.name, ...second })];
  s.writeConfig({ config: { links: linksWith({}) } });
  const withoutStorage = s.writeConfig({ config: { links: linksWith({ storage: false }) } }, "spare.yaml");
  await s.granted();
  const first = s.up("--cluster", tenant.name, "--cluster", host.name);
  const behind = s.up("--config", withoutStorage, "--cluster", spare.name);
  await Promise.all([offered(s, "cold"), behind.says("side is running")]);
  expect((await statusOf(s)).syncProblems).toMatchObject([{ sync: "storage", cluster: spare.name }]);
  expect(hostsOf(await offered(s, "fast"))).toEqual([host.name]);

  await behind.stop();
  const second = s.up("--cluster", spare.name);
  await until("both lend the class", async () => hostsOf(await offered(s, "fast")).length === 2);
  const db = await store(s, claimOf(s, "db"));
  const elsewhere = await s.submit("elsewhere", { ...mounting("db"), nodeName: s.nodes[1].name });
  await isHeldUp(s, elsewhere, "VolumeNotOnHost", /which is not on spare/);
  expect((await findingsOf(s)).filter(({ what }) => what.includes("the storage of"))).toHaveLength(2);
  await Promise.all([first.stop(), second.stop()]);

  const down = (...flags: string[]) => s.cli("down", "--link", `${tenant.name}:${host.name}`, "--yes", ...flags);
  const { code, stdout, stderr } = await down();
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(new RegExp(`PersistentVolume ${volumeNameFor(db.claim)} +\\(it stays`));
  expect(hostsOf(await offered(s, "fast"))).toEqual([spare.name]);
  expect(await tenant.get(STORAGE_CLASS, { name: classOf(s, "cold") })).toBeUndefined();
  const home = () => host.get(NAMESPACE, { name: hostNamespace(tenant.name, s.namespace) });
  for (const object of await Promise.all([home(), hostClaimOf(s, db.claim), standInOf(s, db.claim)])) {
    expect(object.metadata.deletionTimestamp).toBeUndefined();
  }

  expect((await down("--volumes")).stdout).toContain(`until you delete the claim ${s.namespace}/db`);
  await until("the volume is deleted", () => east.disks.deleted.includes(db.volume));
  expect((await standInOf(s, db.claim)).metadata.deletionTimestamp).toBeDefined();
  expect((await tenant.get(db.claim, db.claim.metadata)).metadata.deletionTimestamp).toBeUndefined();
  expect(west.disks.made).toEqual([]);
});
