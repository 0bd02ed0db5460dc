import { selectedNodeOf, VOLUME_CLAIM } from "podferry/k8s";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import { samplePod } from "../../test/support/samples.ts";
import {
  hostClass,
  mirror,
  pendingHostClaim,
  selectedClaim,
  tenantClass,
  UNSELECTED,
} from "../../test/support/storage-samples.ts";
import claimSelect from "./mod.ts";

const link = { storage: {} };
const annotated = (annotations) => ({ metadata: { annotations } });
const mounting = (source) => samplePod({ spec: { volumes: [{ name: "data", ...source }] } });
const DB = mounting({ persistentVolumeClaim: { claimName: "db" } });
const ephemeralOf = (uid) => selectedClaim(UNSELECTED, { metadata: { name: "web-data", ownerReferences: [{ uid }] } });

test.each([
  ["a claim of a lent class", DB, selectedClaim(UNSELECTED), tenantClass(), "n1"],
  ["its ephemeral claim", mounting({ ephemeral: {} }), ephemeralOf("tenant-uid"), tenantClass(), "n1"],
  ["no other pod's ephemeral claim", mounting({ ephemeral: {} }), ephemeralOf("other"), tenantClass(), undefined],
  ["no claim of the tenant's own class", DB, selectedClaim(UNSELECTED), hostClass(), undefined],
  [
    "no claim that has a node",
    DB,
    selectedClaim(annotated({ "volume.kubernetes.io/selected-node": "n2" })),
    tenantClass(),
    "n2",
  ],
])("a pod's preset node is selected for %s", async (_, pod, claim, itsClass, node) => {
  const harness = createHarness(claimSelect, { link, tenant: [claim, itsClass] });
  await harness.change("tenant", pod);
  expect(selectedNodeOf(await harness.tenant.get(VOLUME_CLAIM, claim.metadata))).toBe(node);
});

test("a node that the host's provisioner hands back is withdrawn once, though it is selected again", async () => {
  const harness = createHarness(claimSelect, { link, tenant: [mirror(), selectedClaim(), tenantClass()] });
  const { writes } = await harness.change("host", pendingHostClaim(UNSELECTED));
  const givenUp = { "podferry.dev/given-up": "host-claim-uid" };
  expect(writes).toMatchObject([{ patch: annotated({ "volume.kubernetes.io/selected-node": null, ...givenUp }) }]);
  expect((await harness.change("tenant", selectedClaim(annotated(givenUp)))).writes).toEqual([]);
});

test.each([
  ["is gone", [], 1],
  ["is another host's", [mirror({ metadata: { labels: { "podferry.dev/host": "west" } } })], 0],
])("a claim that stays unbound, and whose node %s", async (_, nodes, patches) => {
  let minutes = 0;
  const now = () => new Date(60_000 * minutes++);
  const harness = createHarness(claimSelect, { link, now, tenant: [tenantClass(), ...nodes] });
  expect((await harness.change("tenant", selectedClaim())).writes).toHaveLength(patches);
});
