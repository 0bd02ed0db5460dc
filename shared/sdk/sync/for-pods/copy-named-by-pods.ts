import { CONFIG_MAP, isAmong, type Kind, type KubeObject, keyOf, parseKey, SECRET } from "../../../k8s/mod.ts";
import {
  asRefusal,
  CONFIG_KINDS,
  type ConfigKind,
  type ConfigName,
  canExist,
  grantedName,
  isCopyForPods,
  isLasting,
  isReservedName,
  isSyncCopy,
  type Link,
  nameInTenant,
  parseReferenceName,
  referenceName,
} from "../../../policy/mod.ts";
import {
  boundedMessage,
  type CloudEvent,
  COPY_RECEIPT,
  failedReceipt,
  REFERENCE,
  receiptFor,
} from "../../../protocol/mod.ts";
import type { LinkContext, Outcome, SyncFunction, Use } from "../../contract.ts";
import { fenced } from "../../fenced.ts";
import type { Sync } from "../sync.ts";
import { untilLent } from "./lent-demand.ts";
import { keepNamedCopies, removeNamedCopies } from "./named-copies.ts";
import { acceptedUses } from "./named-uses.ts";

/** A ConfigMap or Secret that forwarded pods name → its copy on the host. A key is that of a Reference. */
export function copyNamedByPods(sync: Sync, kinds: Kind[]): SyncFunction<Link> {
  // pod-forward tells the pod's owner of a name that can have no copy.
  const keysFor = (namespace: string | undefined, config: ConfigName): string[] => {
    const isCopyable = isAmong(kinds, CONFIG_KINDS[config.kind]) && canExist(config) && !isReservedName(config);
    return namespace && isCopyable ? [keyOf({ namespace, name: referenceName(config) })] : [];
  };
  const keysOfHostObject = ({ data, shared }: CloudEvent): string[] =>
    shared ? [] : originalsOf(data).flatMap((config) => keysFor(data.metadata.namespace, config));
  const onHost = { side: "host", linkOnly: true, metadataOnly: true, keys: keysOfHostObject } as const;
  return {
    on: [
      { side: "tenant", ...REFERENCE },
      { ...onHost, ...CONFIG_MAP },
      { ...onHost, ...SECRET },
      // A slow replica may retract one that is wanted again, and pod-forward retracts one that lacks a use.
      { side: "host", ...COPY_RECEIPT },
    ],
    writes: "host",
    uses: kinds.flatMap((kind): Use[] => [
      { ...kind, verbs: ["create", "patch", "delete"] },
      { side: "tenant", ...kind, verbs: ["get"] },
    ]),
    keys: ({ data: { metadata } }) => keysFor(metadata.namespace, parseReferenceName(metadata.name)),
    handle: (_event, context) => reconcileReference(sync, context),
  };
}

/** The tenant's objects whose copies depend on this object of the host's. */
function originalsOf(object: KubeObject): ConfigName[] {
  const config = { kind: object.kind as ConfigKind, name: object.metadata.name };
  if (isCopyForPods(object)) return [{ ...config, name: nameInTenant(config) }];
  if (isSyncCopy(object)) return [config];
  return Object.values(CONFIG_KINDS).flatMap((kind) => {
    const granted = grantedName(kind, object);
    return granted ? [{ kind: kind.kind as ConfigKind, name: granted.name }] : [];
  });
}

async function reconcileReference(sync: Sync, context: LinkContext): Promise<Outcome> {
  const { key, link, tenant, host } = context;
  const began = context.now;
  const metadata = parseKey(key);
  const original = { ...parseReferenceName(metadata.name), namespace: metadata.namespace ?? "" };
  const receipt = await fenced(COPY_RECEIPT, metadata, host, context);
  const { state, object: reference } = await tenant.get(REFERENCE, metadata);
  if (state === "unknown") return undefined;

  const uses = reference && (await acceptedUses(original, reference, receipt.current, context));
  if (reference && !uses) return untilLent(reference);
  if (!reference || !uses?.length) {
    if (reference?.partial) return undefined;
    await receipt.retract();
    return removeNamedCopies(sync, original, context);
  }

  const done = { ...receiptFor(metadata, reference.version, began, receipt.current), uses };
  try {
    const { outcome, hasLastContents } = await keepNamedCopies(sync, original, reference, uses, context);
    // A pod that cannot start without a missing object reads no receipt, and may name thousands.
    const isOptional = uses.includes("reserved") || uses.includes("aliased");
    const isRead = receipt.current || hasLastContents || reference.version || isOptional;
    if (isRead && !(outcome && "waitingFor" in outcome)) await receipt.emit({ ...done, hasLastContents });
    return outcome;
  } catch (error) {
    const refusal = isLasting(error) && asRefusal(error, link.host);
    const failed = refusal
      ? { ...done, refusal: { reason: refusal.reason, message: boundedMessage(refusal.message) } }
      : failedReceipt(metadata, error, receipt.current);
    if (failed) await receipt.emit(failed);
    throw error;
  }
}
