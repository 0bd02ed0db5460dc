import { POD } from "podferry";
import { VOLUME_CLAIM } from "podferry/k8s";
import { POD_VERDICT } from "podferry/policy";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import { NOW, sampleLink, samplePod } from "../../test/support/samples.ts";
import {
  boundClaim,
  boundHostClaim,
  hostClass,
  hostNode,
  mirror,
  selectedClaim,
  standIn,
  TERMINATING,
  tenantClass,
  VOLUME_NAME,
} from "../../test/support/storage-samples.ts";
import claimForward from "../claim-forward/mod.ts";
import podForward from "./mod.ts";

const claimed = (claimName = "db") => ({ persistentVolumeClaim: { claimName, readOnly: true } });
const LETS_THROUGH = { pods: sampleLink({ pods: { volumes: ["persistentVolumeClaim"] } }).pods };
const ownClaim = boundClaim({
  metadata: { annotations: null },
  spec: { storageClassName: "own", volumeName: "own" },
});

async function forwarded(sources, { tenant = [], host = [], link = {} } = {}) {
  // claim-forward's triggers put the claims in state, as they do in `up`.
  const harness = createHarness(
    { ...podForward, parts: { claims: claimForward } },
    { link: { storage: {}, ...link }, tenant: [mirror(), ...tenant], host: [hostNode(), ...host], now: () => NOW },
  );
  const volumes = sources.map((source, index) => ({ name: `v${index}`, ...source }));
  const pod = samplePod({ metadata: { creationTimestamp: "2030-01-01T11:00:00Z" }, spec: { volumes } });
  const { writes = [] } = await harness.change("tenant", pod).catch((error) => ({ error }));
  const [verdict] = await harness.host.list(POD_VERDICT);
  const [hostPod] = await harness.host.list(POD);
  return { writes, volumes: hostPod?.spec.volumes, verdict: verdict && `${verdict.reason}: ${verdict.message}` };
}

test("a host claim is marked as used before the host pod that names it is made", async () => {
  const scene = { tenant: [boundClaim(), standIn()], host: [boundHostClaim()] };
  const { writes, volumes } = await forwarded([claimed(), claimed()], scene);
  expect(volumes).toMatchObject([claimed(VOLUME_NAME), claimed(VOLUME_NAME)]);
  expect(writes).toMatchObject([
    { object: { kind: VOLUME_CLAIM.kind }, patch: { metadata: { annotations: { "podferry.dev/used": "true" } } } },
    { verb: "create", object: { kind: "Pod" } },
  ]);
});

test("an ephemeral volume is a plain claim on the host", async () => {
  const claim = boundClaim({ metadata: { name: "web-v0", ownerReferences: [{ uid: "tenant-uid" }] } });
  const { volumes } = await forwarded([{ ephemeral: {} }], { tenant: [claim, standIn()], host: [boundHostClaim()] });
  expect(volumes).toEqual([{ name: "v0", persistentVolumeClaim: { claimName: VOLUME_NAME } }]);
});

test.each([
  ["has the tenant's own class", [ownClaim, hostClass({ metadata: { name: "own" } })]],
  ["the tenant lacks", []],
])("with pods.volumes, a claim that %s means the host's of that name", async (_, tenant) => {
  expect((await forwarded([claimed()], { tenant, link: LETS_THROUGH })).volumes).toMatchObject([claimed()]);
});

const recording = (volumeAttributes) => standIn({ spec: { csi: { volumeAttributes } } });
const bound = (volume, hostClaim = boundHostClaim()) => ({ tenant: [boundClaim(), volume], host: [hostClaim] });

test.each([
  ["is missing", [claimed()], {}, /^VolumeNotOnHost: claim db is not found/],
  ["cannot exist", [claimed("../>".repeat(5000))], {}, /^VolumeNotOnHost.*is not found/],
  ["is unbound", [claimed()], { tenant: [selectedClaim(), tenantClass()] }, /^VolumeNotOnHost.*no volume on east yet/],
  [
    "has the tenant's own class",
    [claimed()],
    { tenant: [selectedClaim(), hostClass()] },
    /class fast.*storage.standFor/,
  ],
  ["has the tenant's own volume", [claimed()], { tenant: [ownClaim] }, /^VolumeNotOnHost.*own, which is not on east/],
  [
    "is on another host",
    [claimed()],
    { ...bound(recording({ host: "west" })), link: LETS_THROUGH },
    /^VolumeNotOnHost/,
  ],
  [
    "has a lent class and no node",
    [claimed()],
    { tenant: [selectedClaim({ metadata: { annotations: null } }), tenantClass()], link: LETS_THROUGH },
    /^VolumeNotOnHost/,
  ],
  ["is a host claim's own name", [claimed(VOLUME_NAME)], { ...bound(standIn()), link: LETS_THROUGH }, /not found/],
  [
    "asks for another's stand-in",
    [claimed()],
    bound(standIn({ spec: { claimRef: { uid: "other" } } })),
    /not bound to it/,
  ],
  ["has another namespace's volume", [claimed()], bound(recording({ namespace: "bank" })), /only namespace bank/],
  [
    "is another pod's ephemeral one",
    [{ ephemeral: {} }],
    { tenant: [boundClaim({ metadata: { name: "web-v0" } })] },
    /not made for/,
  ],
  ["has lost its host claim", [claimed()], { tenant: [boundClaim(), standIn()] }, /^VolumeLost.*is gone from east/],
  [
    "has a successor on the host",
    [claimed()],
    bound(standIn(), boundHostClaim({ metadata: { uid: "new" } })),
    /^VolumeLost/,
  ],
  ["is being deleted on the host", [claimed()], bound(standIn(), boundHostClaim(TERMINATING)), /^VolumeLost/],
  ["is one of too many", Array(257).fill(claimed()), bound(standIn()), /^TooLarge.*257 claims/],
  ["is on a link without storage", [claimed()], { link: { storage: undefined } }, /^VolumeNotAllowed.*storage is on/],
])("a pod waits, and says why, whose claim %s", async (_, sources, scene, verdict) => {
  expect(await forwarded(sources, scene)).toMatchObject({
    volumes: undefined,
    verdict: expect.stringMatching(verdict),
  });
});
