import { expect, test } from "vitest";
import { type KubeObject, LABEL, NAMESPACE, NODE, type Writer } from "../../sdk/mod.ts";
import { createHarness } from "../../testing/mod.ts";

const ERRAND = { apiVersion: "example.test/v1", kind: "Errand" };
const CLASS = { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass" };

const named = (kind: typeof CLASS, name: string, tenant?: string): KubeObject => ({
  ...kind,
  metadata: { name, uid: name, resourceVersion: "7", labels: tenant ? { [LABEL.tenant]: tenant } : {} },
});

/** Has a careless function make one write on a host that holds `object`, and resolves with what is left of that. */
async function attempt(object: KubeObject, write: (target: Writer) => Promise<unknown>) {
  const harness = createHarness(
    {
      on: [{ side: "tenant", ...ERRAND }],
      writes: "host",
      handle: async (_, { target }) => void (await write(target)),
    },
    { host: [object] },
  );
  await harness.change("tenant", { ...ERRAND, metadata: { name: "errand" } });
  return harness.host.get(object, object.metadata);
}

const WRITES: Record<string, (target: Writer, seen: KubeObject) => Promise<unknown>> = {
  apply: (target, seen) => target.apply({ ...seen, value: 9 }),
  patch: (target, seen) => target.patch(seen, { value: 9 }),
  delete: (target, seen) => target.delete(seen),
};

test.each(Object.keys(WRITES))("%s reaches the tenant's own object", async (verb) => {
  const own = named(CLASS, "urgent", "dev");
  const left = await attempt(own, (target) => WRITES[verb](target, own));
  expect(left).toEqual(verb === "delete" ? undefined : expect.objectContaining({ value: 9 }));
});

test.each(
  Object.keys(WRITES).flatMap((verb) => [
    [verb, "the host's own", named(CLASS, "urgent")],
    [verb, "another tenant's", named(CLASS, "urgent", "ml")],
    [verb, "a node that is labelled for the tenant", named(NODE, "n1", "dev")],
  ]),
)("%s refuses %s, whatever the function claims to have seen", async (verb, _, object) => {
  const claimed = { ...object, metadata: { ...object.metadata, labels: { [LABEL.tenant]: "dev" } } };
  await expect(attempt(object, (target) => WRITES[verb](target, claimed))).rejects.toThrow("did not make for dev");
});

test("a namespace in the name does not hide that an object is outside any", async () => {
  const theirs = named(CLASS, "urgent", "ml");
  const disguised = { ...theirs, metadata: { ...theirs.metadata, namespace: "team" } };
  expect(await attempt(theirs, (target) => target.delete(disguised))).toMatchObject(theirs);
});

test.each([
  { metadata: { labels: { [LABEL.tenant]: "ml" } } },
  { metadata: { labels: { [LABEL.tenant]: null } } },
  { metadata: { labels: { [LABEL.tenantNamespace]: "other" } } },
  { metadata: { labels: null } },
  { metadata: { labels: { $patch: "replace" } } },
  { metadata: { $retainKeys: ["name"] } },
])("the patch %j would change the owner", async (patch) => {
  const own = named(CLASS, "urgent", "dev");
  await expect(attempt(own, (target) => target.patch(own, patch))).rejects.toThrow("may not change whose");
});

test("a host namespace that its owner prepared is not deleted", async () => {
  const prepared = named(NAMESPACE, "team");
  await expect(attempt(prepared, (target) => target.delete(prepared))).rejects.toThrow("east's owner made");
});
