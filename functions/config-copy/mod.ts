// A ConfigMap or Secret that forwarded pods name → its copy on the host. The contents never touch a stream.

import { CONFIG_MAP, defineFunction, keyOf, parseKey, SECRET } from "podferry";
import {
  asRefusal,
  boundedMessage,
  COPY_RECEIPT,
  type ConfigKind,
  type ConfigName,
  canExist,
  failedReceipt,
  isConfigCopy,
  isReservedName,
  isVerdict,
  nameInTenant,
  parseReferenceName,
  REFERENCE,
  receiptFor,
  referenceName,
  untilLent,
} from "podferry/policy";
import { keepCopies, removeCopies } from "./copies.ts";
import { acceptedUses } from "./uses.ts";

export default defineFunction({
  on: [
    { side: "tenant", ...REFERENCE },
    { side: "host", ...CONFIG_MAP, linkOnly: true, metadataOnly: true },
    { side: "host", ...SECRET, linkOnly: true, metadataOnly: true },
    // A slow replica may retract one that is wanted again, and pod-forward retracts one that lacks a use.
    { side: "host", ...COPY_RECEIPT },
  ],
  writes: "host",
  uses: [
    { ...CONFIG_MAP, verbs: ["create", "patch", "delete"] },
    { ...SECRET, verbs: ["create", "patch", "delete"] },
    { side: "tenant", ...CONFIG_MAP, verbs: ["get"] },
    { side: "tenant", ...SECRET, verbs: ["get"] },
  ],
  perLink: true,

  keys({ data, subject, shared }) {
    const { kind, metadata } = data;
    if (kind === REFERENCE.kind || kind === COPY_RECEIPT.kind) {
      return metadata.namespace && isCopyable(parseReferenceName(metadata.name)) ? [subject] : [];
    }
    if (shared || !isConfigCopy(data)) return [];
    const copy = { kind: kind as ConfigKind, name: metadata.name };
    const original = { ...copy, name: nameInTenant(copy) };
    return isCopyable(original) ? [keyOf({ ...metadata, name: referenceName(original) })] : [];
  },

  async handle(_event, context) {
    const { key, link, tenant, host, emit, retract } = context;
    const began = context.now;
    const metadata = parseKey(key);
    const config = { ...parseReferenceName(metadata.name), namespace: metadata.namespace ?? "" };
    const { object: before } = await host.get(COPY_RECEIPT, metadata);
    const { state, object: reference } = await tenant.get(REFERENCE, metadata);
    if (state === "unknown") return;

    const uses = reference && (await acceptedUses(config, reference, before, context));
    if (reference && !uses) return untilLent(reference);
    if (!reference || !uses?.length) {
      if (reference?.partial) return;
      await retract(COPY_RECEIPT, metadata);
      return removeCopies(config, context);
    }

    const receipt = { ...receiptFor(metadata, reference.version, began, before), uses };
    try {
      const { outcome, hasLastContents } = await keepCopies(config, reference, uses, context);
      // A pod that cannot start without a missing object reads no receipt, and may name thousands.
      const isRead =
        before || hasLastContents || reference.version || uses.includes("reserved") || uses.includes("aliased");
      if (isRead && !(outcome && "waitingFor" in outcome)) await emit({ ...receipt, hasLastContents });
      return outcome;
    } catch (error) {
      const refusal = isVerdict(error) && asRefusal(error, link.host);
      const told = refusal
        ? { ...receipt, refusal: { reason: refusal.reason, message: boundedMessage(refusal.message) } }
        : failedReceipt(metadata, error, before);
      if (told) await emit(told);
      throw error;
    }
  },
});

/** pod-forward tells the pod's owner of any other. */
function isCopyable(config: ConfigName): boolean {
  return canExist(config) && !isReservedName(config);
}
