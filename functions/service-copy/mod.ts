// The Services of a namespace that has forwarded pods → their copies on the host, which last as long as they do.

import { defineFunction, type LinkContext, type Outcome, SERVICE } from "podferry";
import { sameKind } from "podferry/k8s";
import {
  COPY_RECEIPT,
  failedReceipt,
  isForLentNode,
  isVerdict,
  receiptFor,
  SERVICE_SET,
  untilLent,
} from "podferry/policy";
import { type Extent, isCopy, keepCopies } from "./copies.ts";

export default defineFunction({
  on: [
    { side: "tenant", ...SERVICE_SET },
    { side: "host", ...SERVICE, linkOnly: true, metadataOnly: true },
    // A slow replica may retract one that is wanted again.
    { side: "host", ...COPY_RECEIPT },
  ],
  writes: "host",
  uses: [
    { ...SERVICE, verbs: ["list", "create", "patch", "delete"] },
    { side: "tenant", ...SERVICE, verbs: ["list"] },
  ],
  perLink: true,

  keys({ data, subject, shared }) {
    if (sameKind(SERVICE_SET, data)) return [subject];
    if (sameKind(COPY_RECEIPT, data)) return data.metadata.namespace ? [] : [subject];
    return isCopy(data) && !shared && data.metadata.namespace ? [data.metadata.namespace] : [];
  },

  async handle(_event, context) {
    const { key: namespace, tenant, host, emit, retract } = context;
    const began = context.now;
    const metadata = { name: namespace };
    const { object: before } = await host.get(COPY_RECEIPT, metadata);
    const { state, object: set } = await tenant.get(SERVICE_SET, metadata);
    if (state === "unknown") return;
    if (!set?.version) {
      await retract(COPY_RECEIPT, metadata);
      return tend(set?.idle?.version ? "existing" : "none", context);
    }
    // A tenant of the first release lists no nodes, and reading all its pods at each change would cost too much.
    const isProven = before !== undefined && set.nodes === undefined;
    if (!isProven && !(await isForLentNode(set, { namespace }, context))) {
      await tend("existing", context);
      return untilLent(set);
    }

    const receipt = receiptFor(metadata, set.version, began, before);
    try {
      const outcome = await keepCopies(namespace, "all", context);
      await emit(receipt);
      return outcome;
    } catch (error) {
      // A Service that the host refuses, or a list that is too large for the bus, holds up no pod.
      const told = isVerdict(error) ? receipt : failedReceipt(metadata, error, before);
      if (told) await emit(told);
      throw error;
    }
  },
});

/** For a namespace that gets no new copy. One that has none costs no request. */
async function tend(extent: Extent, context: LinkContext): Promise<Outcome> {
  const { key: namespace, host } = context;
  const [copy] = await host.list(SERVICE, { namespace, where: isCopy, limit: 1 });
  return copy && keepCopies(namespace, extent, context);
}
