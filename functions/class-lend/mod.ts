// The host's storage classes + link policy → the list of those that the link lends.
import { defineFunction, fenced } from "podferry";
import { STORAGE_CLASS } from "podferry/k8s";
import { hasStorage, isServedClass, LENT_CLASSES, lentClassesOf } from "podferry/policy";

export default defineFunction({
  on: [
    { side: "host", ...STORAGE_CLASS, local: true },
    // A host that has no class left sends no event, and its tenant must still learn that.
    { side: "tenant", ...STORAGE_CLASS, where: isServedClass },
  ],
  uses: [{ ...STORAGE_CLASS, verbs: ["list"] }],
  perLink: true,
  runsFor: hasStorage,
  keys: (_event, link) => [link.host],

  async handle(_event, context) {
    const { link, host } = context;
    const metadata = { name: link.host };
    const lent = await fenced(LENT_CLASSES, metadata, host, context);
    const known = lentClassesOf(link, await host.list(STORAGE_CLASS));
    // A bus that has just been emptied lacks classes, and the tenant would delete its own for that.
    const isComplete = known.length === (link.storage?.classes?.length ?? 1);
    const classes = isComplete ? known : lentClassesOf(link, await host.list(STORAGE_CLASS, { from: "live" }));
    await lent.emit({ ...LENT_CLASSES, metadata, classes });
  },
});
