import { expect } from "vitest";
import type { ClassOptions } from "../../infra/lab/mod.ts";
import {
  EVENT,
  HOSTNAME,
  PERSISTENT_VOLUME,
  POD,
  SELECTED_NODE,
  VOLUME_CLAIM,
  type VolumeClaim,
} from "../../shared/k8s/mod.ts";
import { isReady, type Scene, stays, test, until } from "../support/mod.ts";

/** A provisioner and its class on the host, with no podferry between. */
async function storageOn(s: Scene, options: ClassOptions = {}, suffix = "disks") {
  const className = `${s.id}-${suffix}`;
  const provisioner = await s.workspace.lab.provisioner(s.host, { name: `${className}.simulated.test` });
  await provisioner.addClass(className, options);
  const spec = (storage = "1Gi") => ({
    storageClassName: className,
    accessModes: ["ReadWriteOnce"],
    resources: { requests: { storage } },
  });
  /** Makes a claim for which the first node is already selected. */
  const claim = (name: string, more: VolumeClaim["spec"] = {}) =>
    s.host.create<VolumeClaim>({
      ...VOLUME_CLAIM,
      metadata: { namespace: s.namespace, name, annotations: { [SELECTED_NODE]: s.node.name } },
      spec: { ...spec(), ...more },
    });
  return { provisioner, spec, claim };
}

const claimOf = (s: Scene, name: string) => s.host.get(VOLUME_CLAIM, { namespace: s.namespace, name });

function volumeOf(s: Scene, claimName: string) {
  return until(`${claimName} is Bound`, async () => {
    const claim = await claimOf(s, claimName);
    return claim?.status?.phase === "Bound" && s.host.get(PERSISTENT_VOLUME, { name: claim.spec?.volumeName ?? "" });
  });
}

async function eventsOf(s: Scene, claimName: string): Promise<string[]> {
  const fieldSelector = `involvedObject.namespace=${s.namespace},involvedObject.name=${claimName}`;
  const events = await s.host.list(EVENT, { fieldSelector });
  return events.map(({ type, reason, message }) => `${type} ${reason}: ${message}`);
}

const shows = (s: Scene, claimName: string, pattern: RegExp) =>
  until(`${claimName} shows ${pattern}`, async () => (await eventsOf(s, claimName)).some((line) => pattern.test(line)));

test("a pod's ephemeral volume is made on its node, and goes with the pod", async ({ scene }) => {
  const s = await scene();
  await s.addNamespace({ on: s.host });
  const { provisioner, spec } = await storageOn(s);
  const volumes = [{ name: "data", ephemeral: { volumeClaimTemplate: { spec: spec("1500Mi") } } }];
  const pod = await s.host.create(s.pod("db", { volumes }));

  const volume = await volumeOf(s, "db-data");
  expect(volume.spec).toMatchObject({ capacity: { storage: "2Gi" }, csi: { driver: provisioner.name } });
  expect(volume.spec?.nodeAffinity?.required?.nodeSelectorTerms).toEqual([
    { matchExpressions: [{ key: HOSTNAME, operator: "In", values: [s.node.name] }] },
  ]);
  await until("the pod is Ready", () => s.host.get(POD, pod.metadata).then((now) => now && isReady(now)));
  await shows(s, "db-data", /^Normal Provisioning: .*simulated/);
  await shows(s, "db-data", /^Normal ProvisioningSucceeded: .*simulated/);
  expect(volume.metadata.finalizers).toContain("kubernetes.io/pv-protection");
  expect((await claimOf(s, "db-data"))?.metadata.finalizers).toContain("kubernetes.io/pvc-protection");

  await s.host.delete(pod);
  await until("the volume is gone", async () => !(await s.host.get(PERSISTENT_VOLUME, volume.metadata)));
  expect(provisioner).toMatchObject({ made: [volume.metadata.name], deleted: [volume.metadata.name] });
});

test("a provisioner serves only its own claims, and deletes only what its policy gives up", async ({ scene }) => {
  const s = await scene({ nodes: [{ labels: { zone: "north" } }] });
  await s.addNamespace({ on: s.host });
  const keeping = await storageOn(s, { reclaimPolicy: "Retain", topologyKey: "zone" }, "keeping");
  const stopped = await storageOn(s, { topologyKey: null }, "stopped");
  const claims = [await keeping.claim("kept"), await stopped.claim("waiting")];
  const kept = await volumeOf(s, "kept");
  const waiting = await volumeOf(s, "waiting");
  expect(kept.spec?.nodeAffinity?.required?.nodeSelectorTerms).toEqual([
    { matchExpressions: [{ key: "zone", operator: "In", values: ["north"] }] },
  ]);
  expect(waiting.spec?.nodeAffinity).toBeUndefined();

  stopped.provisioner.stop();
  for (const claim of claims) await s.host.delete(claim);
  const areReleased = async () => {
    const volumes = await Promise.all([kept, waiting].map(({ metadata }) => s.host.get(PERSISTENT_VOLUME, metadata)));
    return volumes.every((volume) => volume?.status?.phase === "Released");
  };
  await until("both are Released", areReleased);
  await stays("both stay", areReleased, 1000);
  stopped.provisioner.start();
  await until("one is gone", async () => !(await s.host.get(PERSISTENT_VOLUME, waiting.metadata)));
  expect(keeping.provisioner).toMatchObject({ made: [kept.metadata.name], deleted: [] });
});

test("a volume grows, and a copy of it must be as large", async ({ scene }) => {
  const s = await scene();
  await s.addNamespace({ on: s.host });
  const { claim, spec } = await storageOn(s, { allowVolumeExpansion: true });
  const original = await claim("original");
  await volumeOf(s, "original");
  await s.host.patch(original, { spec: { resources: spec("2500Mi").resources } });
  await until("it has grown", async () => (await claimOf(s, "original"))?.status?.capacity?.storage === "3Gi");
  expect((await volumeOf(s, "original")).spec?.capacity).toEqual({ storage: "3Gi" });

  const dataSource = { kind: VOLUME_CLAIM.kind, name: "original" };
  await claim("small", { dataSource });
  await claim("copy", { ...spec("3Gi"), dataSource });
  expect((await volumeOf(s, "copy")).spec?.capacity).toEqual({ storage: "3Gi" });
  await shows(s, "small", /^Warning ProvisioningFailed: .*needs at least 3Gi/);
});

test("a full node is handed back to the scheduler", async ({ scene }) => {
  const s = await scene();
  await s.addNamespace({ on: s.host });
  const { provisioner, claim } = await storageOn(s);
  provisioner.full.add(s.node.name);
  await claim("data");
  await shows(s, "data", RegExp(`^Warning ProvisioningFailed: .*no room on ${s.node.name}$`));
  await expect.poll(async () => (await claimOf(s, "data"))?.metadata.annotations?.[SELECTED_NODE]).toBeUndefined();
  expect(provisioner.made).toEqual([]);
});
