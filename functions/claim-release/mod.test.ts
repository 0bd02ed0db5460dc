import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import {
  boundClaim,
  boundHostClaim,
  pendingHostClaim,
  RELEASED,
  selectedClaim,
  standIn,
  TERMINATING,
  UNSELECTED,
  USED,
} from "../../test/support/storage-samples.ts";
import claimRelease from "./mod.ts";

const used = boundHostClaim(USED);
const CLONE = { spec: { dataSource: { kind: "PersistentVolumeClaim", name: "original" } } };
const annotated = (annotations) => ({ metadata: { annotations } });

async function isDeleted(hostClaim, tenant) {
  const { writes } = await createHarness(claimRelease, { link: { storage: {} }, tenant }).change("host", hostClaim);
  return writes.some(({ verb }) => verb === "delete");
}

test.each([
  ["whose stand-in is released", used, [standIn(RELEASED)]],
  ["that no pod mounted, and that has no claim or stand-in", boundHostClaim(), []],
  [
    "whose claim has given way to another of its name",
    pendingHostClaim(),
    [selectedClaim({ metadata: { uid: "new" } })],
  ],
  ["whose claim is bound to another volume", boundHostClaim(), [boundClaim({ spec: { volumeName: "own" } })]],
  ["whose claim has lost its node", pendingHostClaim(), [selectedClaim(UNSELECTED)]],
  [
    "that was handed back, though its claim selects the same node again",
    pendingHostClaim(CLONE, UNSELECTED),
    [selectedClaim(annotated({ "podferry.dev/given-up": "host-claim-uid" }))],
  ],
])("a host claim goes %s", async (_, hostClaim, tenant) => {
  expect(await isDeleted(hostClaim, tenant)).toBe(true);
});

test.each([
  ["is bound", used, [boundClaim(), standIn()]],
  ["has no stand-in, and was used", used, []],
  ["has no stand-in, and is a clone", boundHostClaim(CLONE), []],
  ["has a stand-in that is retained", used, [standIn(RELEASED, { spec: { persistentVolumeReclaimPolicy: "Retain" } })]],
  ["has a stand-in that is released and being deleted", used, [standIn(RELEASED, TERMINATING)]],
  ["has a stand-in that is being made available", used, [standIn(RELEASED, { spec: { claimRef: { uid: null } } })]],
  ["is not the one that the order records", boundHostClaim(USED, { metadata: { uid: "later" } }), [standIn(RELEASED)]],
  [
    "is ordered away for another host",
    used,
    [standIn(RELEASED, { spec: { csi: { volumeAttributes: { host: "west" } } } })],
  ],
  ["is unused, and has a stand-in", boundHostClaim(), [standIn()]],
  ["is awaited", pendingHostClaim(), [selectedClaim()]],
  ["has its volume, while its claim has no node", boundHostClaim(), [selectedClaim(UNSELECTED)]],
  ["a function of the user's made", boundHostClaim({ metadata: { name: "data" } }), []],
])("a host claim stays that %s", async (_, hostClaim, tenant) => {
  expect(await isDeleted(hostClaim, tenant)).toBe(false);
});
