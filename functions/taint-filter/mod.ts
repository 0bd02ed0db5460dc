// Host node + link policy → that link's view of the node: its labels, the taints that the link does not tolerate, and
// its free capacity. node-mirror makes the mirror from that.

import { type CloudEvent, defineFunction, fenced, isLent, type Link, NODE } from "podferry";
import { isLentWithoutWorkers, mirrorName, NODE_USAGE, NODE_VIEW, nodeNamedBy, TIMERS } from "podferry/policy";
import { lentView, withheldView } from "./view.ts";

export default defineFunction({
  on: [
    { side: "host", ...NODE },
    { side: "host", ...NODE_USAGE },
    { side: "tenant", ...NODE, keys: keysOfMirror },
  ],
  perLink: true,

  async handle(_event, context) {
    const { key: name, link, host, tenant } = context;
    const view = await fenced(NODE_VIEW, { name }, host, context);
    const [{ state, object: node }, usage] = await Promise.all([
      host.get(NODE, { name }),
      host.get(NODE_USAGE, { name }),
    ]);
    if (state === "unknown" || usage.state === "unknown") return undefined;
    if (!node) return view.retract();

    if (await isLent(node, link, host)) {
      await view.emit(lentView(node, usage.object, link));
    } else {
      // A tenant hears of a node that it is not lent only while it still has a mirror to retire.
      const mirror = await tenant.get(NODE, { name: mirrorName(link, name) });
      if (mirror.state === "present") await view.emit(withheldView(node));
      if (mirror.state === "deleted") await view.retract();
    }
    return isLentWithoutWorkers(link, node) ? { againInMs: TIMERS.controlPlaneRecheckMs } : undefined;
  },
});

function keysOfMirror({ subject }: CloudEvent, link: Link): string[] {
  const node = nodeNamedBy(link, subject);
  return node ? [node] : [];
}
