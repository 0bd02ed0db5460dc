import { PERSISTENT_VOLUME, VOLUME_CLAIM } from "podferry/k8s";
import { VOLUME_VIEW } from "podferry/policy";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import {
  boundClaim,
  boundHostClaim,
  mirror,
  RELEASED,
  selectedClaim,
  standIn,
  TERMINATING,
  tenantClass,
  VOLUME_NAME,
} from "../../test/support/storage-samples.ts";
import claimBind from "./mod.ts";

const link = { storage: {}, nodes: { name: "{node}", labels: { region: "east" } } };
const view = (more) => ({
  ...VOLUME_VIEW,
  metadata: { namespace: "shop", name: "db" },
  hostClaimUid: "host-claim-uid",
  terms: [],
  ...more,
});
const sized = (storage) => ({ status: { capacity: { storage } } });
const is = (key, value) => ({ key, operator: "In", values: [value] });
const EAST = is("podferry.dev/host", "east");
const PINNED = [[is("podferry.dev/hostname", "n1.internal"), EAST]];

async function standInFor(seen, hostClaim = boundHostClaim(sized("2Gi"))) {
  const tenant = [mirror(), tenantClass({ reclaimPolicy: "Retain" }), selectedClaim()];
  const harness = createHarness(claimBind, { link, tenant, host: [hostClaim] });
  await harness.change("host", seen);
  return harness.tenant.get(PERSISTENT_VOLUME, { name: VOLUME_NAME });
}

test("a stand-in is pre-bound, with the real size and the class's policy", async () => {
  expect(await standInFor(view())).toMatchObject({
    metadata: { annotations: { "pv.kubernetes.io/provisioned-by": "volumes.podferry.dev" } },
    spec: {
      ...standIn().spec,
      storageClassName: "fast",
      capacity: { storage: "2Gi" },
      persistentVolumeReclaimPolicy: "Retain",
    },
  });
});

test.each([
  ["none", [], [[EAST]]],
  [
    "two zones",
    [[is("zone", "a")], [is("zone", "b")]],
    [
      [is("zone", "a"), EAST],
      [is("zone", "b"), EAST],
    ],
  ],
  ["a label that the link overrides", [[is("zone", "a")], [is("region", "eu")]], PINNED],
  ["what mirrors cannot say", undefined, PINNED],
])("the affinity of a stand-in, where its volume's is %s", async (_, real, expected) => {
  const asTerms = (lists) => lists?.map((matchExpressions) => ({ matchExpressions }));
  const { spec } = await standInFor(view({ terms: asTerms(real) }));
  expect(spec.nodeAffinity.required.nodeSelectorTerms).toEqual(asTerms(expected));
});

test.each([
  ["is not the one that was seen", boundHostClaim({ metadata: { uid: "later" } })],
  ["is being deleted", boundHostClaim(TERMINATING)],
])("there is no stand-in for a host claim that %s", async (_, hostClaim) => {
  expect(await standInFor(view(), hostClaim)).toBeUndefined();
});

test("an expansion shows on the claim while it runs, and on both when it is done", async () => {
  const harness = createHarness(claimBind, { link, tenant: [boundClaim(), standIn()] });
  const statusNow = async () => (await harness.tenant.get(VOLUME_CLAIM, boundClaim().metadata)).status;
  const conditions = [{ type: "FileSystemResizePending", status: "True" }];
  await harness.change("host", boundHostClaim({ status: { conditions } }));
  expect(await statusNow()).toEqual({ phase: "Bound", capacity: { storage: "1Gi" }, conditions });

  await harness.change("host", boundHostClaim(sized("3Gi")));
  expect(await statusNow()).toEqual({ phase: "Bound", capacity: { storage: "3Gi" } });
  expect((await harness.tenant.list(PERSISTENT_VOLUME))[0].spec.capacity).toEqual({ storage: "3Gi" });
  expect((await harness.change("host", boundHostClaim(sized("3Gi")))).writes).toEqual([]);
});

test.each([
  ["goes once its host claim is gone", standIn(RELEASED), [], 1],
  ["waits for its host claim", standIn(RELEASED), [boundHostClaim(TERMINATING)], 0],
  ["stays if it is retained", standIn(RELEASED, { spec: { persistentVolumeReclaimPolicy: "Retain" } }), [], 0],
  ["stays if it is bound, though its host claim is lost", standIn(), [], 0],
])("a stand-in %s", async (_, volume, host, deletions) => {
  const { writes } = await createHarness(claimBind, { link, host }).change("tenant", volume);
  expect(writes.filter(({ verb }) => verb === "delete")).toHaveLength(deletions);
});
