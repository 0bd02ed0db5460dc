// Host node + link policy → that link's view of the node.

import { defineFunction, isLent, NODE } from "podferry";
import { lends, mirrorName, NODE_USAGE, NODE_VIEW, nodeNamedBy } from "podferry/policy";
import { lentView, withheldView } from "./view.ts";

/** Whether a control-plane node is lent depends on the other nodes, whose events do not wake it. */
const RECONSIDER_MS = 5000;

export default defineFunction({
  on: [
    { side: "host", ...NODE },
    { side: "host", ...NODE_USAGE },
    { side: "tenant", ...NODE },
  ],
  perLink: true,

  keys({ source, subject }, link) {
    const node = source === `/clusters/${link.host}` ? subject : nodeNamedBy(link, subject);
    return node ? [node] : [];
  },

  async handle(_event, { key: name, link, host, tenant, emit, retract }) {
    await host.get(NODE_VIEW, { name });
    const [{ state, object: node }, usage] = await Promise.all([
      host.get(NODE, { name }),
      host.get(NODE_USAGE, { name }),
    ]);
    if (state === "unknown" || usage.state === "unknown") return;
    if (!node) return retract(NODE_VIEW, { name });

    if (await isLent(node, link, host)) {
      await emit(lentView(node, usage.object, link));
    } else {
      // A tenant hears of a node that it is not lent only while it still has a mirror to retire.
      const mirror = await tenant.get(NODE, { name: mirrorName(link, name) });
      await (mirror.state === "deleted" ? retract(NODE_VIEW, { name }) : mirror.object && emit(withheldView(node)));
    }
    return typeof lends(link, node) === "boolean" ? undefined : { againInMs: RECONSIDER_MS };
  },
});
