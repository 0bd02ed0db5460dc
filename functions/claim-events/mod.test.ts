import { EVENT, NAMESPACE } from "podferry";
import { VOLUME_CLAIM } from "podferry/k8s";
import { createHarness } from "podferry/testing";
import { expect, test } from "vitest";
import { parseSelector } from "../../shared/k8s/mod.ts";
import { NOW, sampleLink } from "../../test/support/samples.ts";
import {
  boundHostClaim,
  CLAIM_UID,
  hostClass,
  lentClasses,
  mirror,
  selectedClaim,
  standIn,
  tenantClass,
  UNSELECTED,
  VOLUME_NAME,
} from "../../test/support/storage-samples.ts";
import claimEvents from "./mod.ts";

async function eventsAfter(side, object, { tenant = [], link = {} } = {}) {
  const harness = createHarness(claimEvents, {
    link: { storage: {}, nodes: { name: "east-{node}", labels: {} }, ...link },
    tenant: [mirror(), tenantClass(), ...tenant],
    host: [lentClasses(), boundHostClaim()],
    now: () => NOW,
  });
  await harness.change(side, object);
  return harness.tenant.list(EVENT);
}

const onHostClaim = (reason, message = "") => ({
  ...EVENT,
  metadata: { namespace: "shop", name: "e", creationTimestamp: NOW.toISOString() },
  involvedObject: { ...VOLUME_CLAIM, namespace: "shop", name: VOLUME_NAME, uid: "host-claim-uid" },
  reason,
  message,
});

test("a host claim's Event has the tenant's names for the claim, the volume and the node", async () => {
  const event = onHostClaim("ProvisioningSucceeded", `made pvc-host-claim-uid for ${VOLUME_NAME} on n1`);
  expect(await eventsAfter("host", event)).toMatchObject([
    { involvedObject: { name: "db", uid: CLAIM_UID }, message: `made ${VOLUME_NAME} for db on east-n1` },
  ]);
});

test("it goes to the claim that has the volume now, unless the tenant's own controller says the same", async () => {
  const tenant = [standIn({ spec: { claimRef: { name: "heir", uid: "heir-uid" } } })];
  expect(await eventsAfter("host", onHostClaim("Resizing"), { tenant })).toMatchObject([
    { involvedObject: { name: "heir", uid: "heir-uid" } },
  ]);
  expect(await eventsAfter("host", onHostClaim("ExternalProvisioning"))).toEqual([]);
});

const ofClass = (storageClassName) => selectedClaim(UNSELECTED, { spec: { storageClassName } });
const link = { pods: sampleLink({ pods: { namespaces: parseSelector("lent") } }).pods };
const lent = { ...NAMESPACE, metadata: { name: "shop", labels: { lent: "" } } };

test.each([
  ["a class that nobody lends", ofClass("gold"), {}, [/^ClassNotLent.*class gold, and lends fast/]],
  ["no class, where there is no default", ofClass(null), {}, [/^ClassNotLent.*no default/]],
  ["a volume that is made by hand", ofClass(""), {}, []],
  ["the tenant's own class", ofClass("own"), { tenant: [hostClass({ metadata: { name: "own" } })] }, []],
  ["a mirror, outside pods.namespaces", selectedClaim(), { link }, [/^NotForwarded.*label the namespace/]],
  ["a mirror, within pods.namespaces", selectedClaim(), { link, tenant: [lent] }, []],
  ["a missing class, outside pods.namespaces", ofClass("gold"), { link }, []],
])("what is said of a claim that waits for %s", async (_, claim, scene, expected) => {
  const lines = (await eventsAfter("tenant", claim, scene)).map(({ reason, message }) => `${reason} ${message}`);
  expect(lines).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});
