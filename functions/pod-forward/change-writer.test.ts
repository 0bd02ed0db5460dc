import { ApiError, type LinkContext, type Pod } from "podferry";
import { strategicMerge } from "podferry/k8s";
import { lastWritten } from "podferry/policy";
import { expect, test } from "vitest";
import { onTheWire, type PodParts, sampleLink, samplePod } from "../../test/support/samples.ts";
import { carryChanges } from "./carry-changes.ts";
import { hostPodFor } from "./host-pod.ts";
import { withRecord } from "./record.ts";

/** Carries a pod's second generation to a host that refuses every patch with the word `forbidden` in it. */
async function carry(first: PodParts, second: PodParts) {
  const link = sampleLink();
  let hostPod = onTheWire(withRecord(hostPodFor(samplePod(first), link, "n1"), 1));
  let requests = 0;
  const patch = async (_: Pod, body: Record<string, unknown>): Promise<Pod> => {
    requests++;
    if (JSON.stringify(body).includes("forbidden")) throw new ApiError(403, "Forbidden", "it is forbidden");
    if (JSON.stringify(body).includes("unlucky")) throw new ApiError(500, "InternalError", "etcd timed out");
    hostPod = strategicMerge(hostPod, onTheWire(body));
    return hostPod;
  };
  const tenantPod = samplePod({ ...second, metadata: { ...second.metadata, generation: 2 } });
  const { refused } = await carryChanges(tenantPod, hostPod, { link, target: { patch } } as unknown as LinkContext);
  return { hostPod, requests, refused: refused.size, generation: lastWritten(hostPod)["generation/"] };
}

const many = <T>(make: (index: number) => T): T[] => Array.from({ length: 500 }, (_, index) => make(index));
const withImages = (image: (index: number) => string): PodParts => ({
  spec: { containers: many((index) => ({ name: `c${index}`, image: image(index) })) },
});
const withLabels = (value: (index: number) => string): PodParts => ({
  metadata: { labels: Object.fromEntries(many((index) => [`l${index}`, value(index)])) },
});
const old = withImages(() => "old");

test("500 images and the generation change in one request", async () => {
  expect(
    await carry(
      old,
      withImages(() => "new"),
    ),
  ).toMatchObject({ requests: 1, refused: 0, generation: "2" });
});

test("one refused image holds up no other, and keeps the generation back", async () => {
  const { hostPod, requests, ...rest } = await carry(
    old,
    withImages((index) => (index === 77 ? "forbidden" : "new")),
  );
  expect(hostPod.spec.containers.filter(({ image }) => image !== "new").map(({ name }) => name)).toEqual(["c77"]);
  expect(rest).toEqual({ refused: 1, generation: "1" });
  expect(requests).toBeLessThan(20);
});

test("500 refused labels cost 32 requests, and a generation that changes nothing one more", async () => {
  expect(
    await carry(
      {},
      withLabels(() => "forbidden"),
    ),
  ).toMatchObject({ requests: 33, generation: "2" });
});

test("a server's error is not taken for a refusal of any change", async () => {
  await expect(
    carry(
      {},
      withLabels(() => "unlucky"),
    ),
  ).rejects.toThrow("etcd timed out");
});
