// The classes that a host lends → classes in the tenant, which all of its hosts share.
import { defineFunction, type LinkContext } from "podferry";
import { mergePatch, STORAGE_CLASS } from "podferry/k8s";
import { hasStorage, LENT_CLASSES, tryEach } from "podferry/policy";
import { planClasses, type Step } from "./plan.ts";

export default defineFunction({
  on: [
    { side: "host", ...LENT_CLASSES },
    { side: "tenant", ...STORAGE_CLASS, local: true },
  ],
  writes: "tenant",
  uses: [{ ...STORAGE_CLASS, verbs: ["list", "create", "patch", "delete"] }],
  perLink: true,
  ordered: true,
  runsFor: hasStorage,
  keys: (_event, link) => [link.host],

  async handle(_event, context) {
    const { link, earlierLinks, tenant, host } = context;
    // Other links write the same classes, and a plan needs them all as they were at one time.
    const classes = await tenant.list(STORAGE_CLASS, { from: "live" });
    const { object: lent } = await host.get(LENT_CLASSES, { name: link.host });
    if (!lent) return;
    const earlierHosts = earlierLinks.map((each) => each.host);
    const steps = planClasses(lent.classes, { classes, link, earlierHosts });
    await tryEach(steps.map((step) => () => perform(step, context)));
  },
});

async function perform(step: Step, { link, target }: LinkContext): Promise<void> {
  switch (step.do) {
    case "create":
      return target.create(step.wanted);
    case "update": {
      const patch = mergePatch(step.current, step.wanted);
      if (patch) await target.patch(step.current, patch);
      return;
    }
    case "delete":
      return target.delete(step.current, { ifUnchanged: true });
    case "refuse":
      throw new Error(
        `${link.tenant} has other classes called ${step.names.join(" and ")}, so ${link.host}'s is not offered: ` +
          "delete or rename one of them",
      );
  }
}
