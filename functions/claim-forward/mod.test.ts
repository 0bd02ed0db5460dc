import { PERSISTENT_VOLUME, VOLUME_CLAIM } from "podferry/k8s";
import { SYNC_VERDICT } from "podferry/policy";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import { onTheWire, sampleLink } from "../../test/support/samples.ts";
import {
  boundClaim,
  boundHostClaim,
  hostClass,
  hostNode,
  lentClasses,
  mirror,
  selectedClaim,
  standIn,
  TERMINATING,
  tenantClass,
  UNSELECTED,
  VOLUME_NAME,
} from "../../test/support/storage-samples.ts";
import { followBound } from "./bound.ts";
import claimForward from "./mod.ts";

const annotated = (annotations) => ({ metadata: { annotations } });
const ofClass = (storageClassName) => ({ spec: { storageClassName } });
const asking = (storage) => ({ spec: { resources: { requests: { storage } } } });
const cloneOf = (source) => selectedClaim({ metadata: { name: "copy", uid: "copy" }, spec: { dataSourceRef: source } });

async function forwarded(claim, { tenant = [], host = [], link = {} } = {}) {
  const harness = createHarness(claimForward, {
    link: { storage: {}, ...link },
    tenant: [mirror(), tenantClass(), ...tenant],
    host: [hostNode(), lentClasses(), ...host],
  });
  const effects = await harness.change("tenant", claim).catch((error) => ({ error }));
  const [verdict] = await harness.host.list(SYNC_VERDICT);
  const hostClaims = await harness.host.list(VOLUME_CLAIM);
  return { ...effects, verdict: verdict && `${verdict.reason}: ${verdict.message}`, hostClaims };
}

test("a host claim has the class, the size, the modes and the real node, and nothing else of the tenant's", async () => {
  const claim = selectedClaim(annotated({ "volume.kubernetes.io/selected-node": "east-n1", "cloud.test/key": "k" }), {
    metadata: { labels: { backup: "daily" } },
    spec: { volumeMode: "Block", selector: { matchLabels: { owner: "host" } }, volumeAttributesClassName: "gold" },
  });
  const link = { nodes: { name: "east-{node}", labels: {} } };
  const { hostClaims } = await forwarded(claim, { link, tenant: [mirror({ metadata: { name: "east-n1" } })] });
  const [{ metadata, spec }] = hostClaims;
  expect(onTheWire(spec)).toEqual({ ...selectedClaim().spec, volumeMode: "Block" });
  expect(metadata.name).toBe(VOLUME_NAME);
  expect(Object.keys(metadata.labels).every((key) => key.startsWith("podferry.dev/"))).toBe(true);
  expect(metadata.annotations).toEqual({
    "volume.kubernetes.io/selected-node": "n1",
    "podferry.dev/node": "n1",
    "podferry.dev/source-name": "db",
  });
});

const own = hostClass({ metadata: { name: "standard" } });
const STAND_FOR = { storage: { standFor: { standard: "fast" } } };

test.each([
  ["an alias", selectedClaim(ofClass("east-fast")), { tenant: [tenantClass({ metadata: { name: "east-fast" } })] }],
  ["a class that is stood for", selectedClaim(ofClass("standard")), { tenant: [own], link: STAND_FOR }],
  [
    "the old annotation",
    selectedClaim(ofClass(null), annotated({ "volume.beta.kubernetes.io/storage-class": "fast" })),
  ],
])("the host's class is found from %s", async (_, claim, scene) => {
  expect((await forwarded(claim, scene)).hostClaims).toMatchObject([ofClass("fast")]);
});

test.each([
  ["has no node", selectedClaim(UNSELECTED)],
  ["has another link's node", selectedClaim(annotated({ "volume.kubernetes.io/selected-node": "w1" }))],
  [
    "has a node that cannot exist",
    selectedClaim(annotated({ "volume.kubernetes.io/selected-node": "> .".repeat(9000) })),
  ],
  ["may yet find a volume", selectedClaim(annotated({ "volume.kubernetes.io/storage-provisioner": null }))],
  ["is being deleted", selectedClaim(TERMINATING)],
  ["has a stand-in already", selectedClaim(), { tenant: [standIn()] }],
  ["is bound to a volume of the tenant's", boundClaim({ spec: { volumeName: "own" } })],
])("a claim is left alone that %s", async (_, claim, scene) => {
  expect(await forwarded(claim, scene)).toMatchObject({ writes: [], verdict: undefined });
});

const onWest = { allowedTopologies: [{ matchLabelExpressions: [{ key: "podferry.dev/host", values: ["west"] }] }] };
const withOriginal = { tenant: [boundClaim(), standIn()] };

test.each([
  [
    "the tenant's own class",
    selectedClaim(ofClass("standard"), annotated({ "volume.kubernetes.io/storage-provisioner": own.provisioner })),
    { tenant: [own] },
    /^ClassNotServed.*storage.standFor/,
  ],
  ["a class that is gone", selectedClaim(ofClass("cold")), {}, /^ClassNotLent.*is gone from dev/],
  [
    "a class that is stood for and binds at once",
    selectedClaim(ofClass("standard"), UNSELECTED),
    { tenant: [{ ...own, volumeBindingMode: "Immediate" }], link: STAND_FOR },
    /^ClassNotServed.*WaitForFirstConsumer/,
  ],
  [
    "a forged class",
    selectedClaim(ofClass("gold")),
    { tenant: [tenantClass({ metadata: { name: "gold", annotations: null } })] },
    /^ClassNotLent.*class gold, and lends fast.*storage.classes/,
  ],
  ["another host's class", selectedClaim(), { tenant: [tenantClass(onWest)] }, /^ClassNotLent.*other hosts/],
  [
    "a forged mirror",
    selectedClaim(annotated({ "volume.kubernetes.io/selected-node": "n2" })),
    { tenant: [mirror({ metadata: { name: "n2" } })] },
    /^NodeNotLent/,
  ],
  [
    "a snapshot",
    cloneOf({ apiGroup: "snapshot.storage.k8s.io", kind: "VolumeSnapshot", name: "monday" }),
    {},
    /^DataSourceNotServed.*VolumeSnapshot monday.*only from a claim/,
  ],
  [
    "a source elsewhere",
    cloneOf({ kind: VOLUME_CLAIM.kind, namespace: "bank", name: "db" }),
    withOriginal,
    /another namespace/,
  ],
  ["a source that is missing", cloneOf({ kind: VOLUME_CLAIM.kind, name: "db" }), {}, /db, is not found/],
  ["a source that is lost", cloneOf({ kind: VOLUME_CLAIM.kind, name: "db" }), withOriginal, /lost its volume/],
  ["a host claim that is gone", boundClaim(), { tenant: [standIn()] }, /^VolumeLost.*no empty volume/],
])("%s gives no host claim, and the claim is told why", async (_, claim, scene, verdict) => {
  expect(await forwarded(claim, scene)).toMatchObject({ hostClaims: [], verdict: expect.stringMatching(verdict) });
});

const ownersClaim = boundHostClaim({ metadata: { name: "db", labels: null, annotations: null } });

test.each(["owners", VOLUME_NAME])("a forged stand-in gets no clone of the host owner's claim %s", async (name) => {
  const tenant = [boundClaim({ spec: { volumeName: name } }), standIn({ metadata: { name } })];
  const host = [{ ...ownersClaim, metadata: { ...ownersClaim.metadata, name } }];
  const { hostClaims, verdict } = await forwarded(cloneOf({ kind: VOLUME_CLAIM.kind, name: "db" }), { tenant, host });
  expect([hostClaims.length, verdict]).toEqual([1, expect.stringMatching(/^DataSourceNotServed/)]);
});

test.each([
  ["older than its class is refused", "2030-01-01T00:00:00Z", 1],
  ["made for its class gets a volume", "2030-01-02T00:00:00Z", 2],
])("beside the host's claim of its name, a claim that is %s", async (_, creationTimestamp, count) => {
  const { hostClaims } = await forwarded(selectedClaim({ metadata: { creationTimestamp } }), {
    link: { pods: sampleLink({ pods: { volumes: ["persistentVolumeClaim"] } }).pods },
    tenant: [tenantClass({ metadata: { creationTimestamp: "2030-01-02T00:00:00Z" } })],
    host: [ownersClaim],
  });
  expect(hostClaims).toHaveLength(count);
});

test.each([
  ["a clone", { spec: { dataSource: { kind: VOLUME_CLAIM.kind, name: "original" } } }, 1],
  ["a host claim that had another", annotated({ "podferry.dev/stand-in": "before-the-backup" }), 1],
  ["no other host claim", {}, 0],
])("a bound stand-in is noted, with no pod, on %s", async (_, patch, count) => {
  const scene = { tenant: [standIn({ metadata: { uid: "bound" } })], host: [boundHostClaim(patch)] };
  const { writes } = await forwarded(boundClaim(), scene);
  expect(writes.map((each) => each.patch)).toEqual(Array(count).fill(annotated({ "podferry.dev/stand-in": "bound" })));
});

test("a stand-in whose claimRef cannot exist wakes nothing", async () => {
  const harness = createHarness(claimForward, { link: { storage: {} } });
  const { calls } = await harness.change("tenant", standIn({ spec: { claimRef: { name: "a".repeat(3000) } } }));
  expect(calls).toEqual([]);
});

test("a clone names the host claim of its source", async () => {
  const clone = cloneOf({ kind: VOLUME_CLAIM.kind, name: "db" });
  const { writes } = await forwarded(clone, { ...withOriginal, host: [boundHostClaim()] });
  expect(writes).toMatchObject([{ object: { spec: { dataSource: { kind: VOLUME_CLAIM.kind, name: VOLUME_NAME } } } }]);
});

test.each([
  ["more than the volume has", "3Gi", "1Gi", "3Gi"],
  ["what the host was asked for already", "3072Mi", "3Gi", undefined],
  ["less than an expansion that failed", "3Gi", "1Ti", "3Gi"],
  ["no more than the volume has", "2Gi", "1500Mi", undefined],
  ["less than a retained volume's first claim", "1Gi", "2Gi", undefined],
])("a claim that asks for %s", async (_, wanted, asked, patched) => {
  const hostClaim = boundHostClaim(asking(asked), { status: { capacity: { storage: "2Gi" } } });
  const { writes } = await forwarded(boundClaim(asking(wanted)), { tenant: [standIn()], host: [hostClaim] });
  expect(writes.map(({ patch }) => patch)).toEqual(patched ? [asking(patched)] : []);
});

test("a slow replica does not take back the size that a faster one has asked for", async () => {
  const older = boundClaim(asking("2Gi"), { metadata: { resourceVersion: "older" } });
  const slow = { ...claimForward, handle: (_event, context) => followBound(older, context) };
  const harness = createHarness(slow, {
    link: { storage: {} },
    tenant: [standIn()],
    host: [lentClasses(), boundHostClaim(asking("3Gi"), { status: { capacity: { storage: "1Gi" } } })],
  });
  expect(await harness.change("tenant", boundClaim(asking("3Gi")))).toMatchObject({
    writes: [],
    calls: [{ outcome: { againInMs: 0 } }],
  });
});

const onLabel = (key) => ({ matchExpressions: [{ key, operator: "In", values: ["a"] }] });

test.each([
  ["no affinity", undefined, []],
  ["a hostname", [onLabel("kubernetes.io/hostname")], [onLabel("podferry.dev/hostname")]],
  ["two zones", [onLabel("zone"), onLabel("region")], [onLabel("zone"), onLabel("region")]],
  ["a label that the link drops", [onLabel("zone"), onLabel("secret/rack")], undefined],
  ["a label that no mirror has", [onLabel("karpenter.sh/nodepool")], undefined],
  ["a field", [{ matchFields: onLabel("metadata.name").matchExpressions }], undefined],
])("what the tenant is told of a volume with %s", async (_, nodeSelectorTerms, terms) => {
  const nodeAffinity = nodeSelectorTerms && { required: { nodeSelectorTerms } };
  const volume = {
    ...PERSISTENT_VOLUME,
    metadata: { name: "real" },
    spec: { nodeAffinity, csi: { volumeHandle: "x" } },
  };
  const link = { nodes: { name: "{node}", labels: {}, dropLabels: ["secret/*"] } };
  const { emitted } = await forwarded(selectedClaim(), { link, host: [boundHostClaim(), volume] });
  expect(emitted).toMatchObject([{ kind: "VolumeView", hostClaimUid: "host-claim-uid" }]);
  expect(emitted[0].terms).toEqual(terms);
});
