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
  perLink: true,
  runsFor: hasStorage,
  keys: (_event, link) => [link.host],

  async handle(_event, context) {
    const { link, host } = context;
    const metadata = { name: link.host };
    const lent = await fenced(LENT_CLASSES, metadata, host, context);
    await lent.emit({ ...LENT_CLASSES, metadata, classes: lentClassesOf(link, await host.list(STORAGE_CLASS)) });
  },
});
