// Tenant namespace → host namespace. The first write into a host namespace makes it; this keeps it, and ends it.
import { ANNOTATION, NAMESPACE } from "../../shared/model/mod.ts";
import { defineFunction } from "../../shared/sdk/mod.ts";

export default defineFunction({
  on: [
    { side: "tenant", ...NAMESPACE },
    { side: "host", ...NAMESPACE, linkOnly: true },
  ],
  writes: "host",
  uses: [{ ...NAMESPACE, verbs: ["delete"] }],
  perLink: true,
  keys: ({ subject }) => [subject],

  async handle(_event, { key: name, link, tenant, host, target }) {
    const { object: onHost } = await host.get(NAMESPACE, { name });
    if (!onHost || onHost.metadata.deletionTimestamp) return undefined;
    const { state } = await tenant.get(NAMESPACE, { name });
    if (state === "present") await target.namespace(name);
    if (state !== "deleted" || !onHost.metadata.annotations?.[ANNOTATION.made]) return undefined;

    if ((await tenant.get(NAMESPACE, { name }, { from: "live" })).object) {
      return { waitingFor: `the bus to agree with ${link.tenant}, which still has the namespace` };
    }
    return target.delete(onHost);
  },
});
