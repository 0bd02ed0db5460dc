// A ConfigMap or Secret that forwarded pods name → its copy on the host. The contents never touch a stream.
import {
  asRefusal,
  CONFIG_KINDS,
  CONFIG_MAP,
  COPY_RECEIPT,
  type ConfigKind,
  type ConfigName,
  canExist,
  keyOf,
  LABEL,
  mergePatch,
  nameInTenant,
  nameOnHost,
  parseKey,
  parseReferenceName,
  REASON,
  REFERENCE,
  Refusal,
  referenceName,
  SECRET,
} from "../../shared/model/mod.ts";
import { defineFunction, type LinkContext, type Outcome, untilWatched } from "../../shared/sdk/mod.ts";
import { type Config, contentsOf } from "./contents.ts";

export default defineFunction({
  on: [
    { side: "tenant", ...REFERENCE },
    { side: "host", ...CONFIG_MAP, linkOnly: true, metadataOnly: true },
    { side: "host", ...SECRET, linkOnly: true, metadataOnly: true },
    // A slow replica may retract one that is wanted again.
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

  keys({ data: { kind, metadata }, subject, shared }) {
    if (kind === REFERENCE.kind || kind === COPY_RECEIPT.kind) {
      return metadata.namespace && isCopyable(parseReferenceName(metadata.name)) ? [subject] : [];
    }
    if (shared || !metadata.labels?.[LABEL.copy]) return [];
    const copy = { kind: kind as ConfigKind, name: metadata.name };
    return [keyOf({ ...metadata, name: referenceName({ ...copy, name: nameInTenant(copy) }) })];
  },

  async handle(_event, context) {
    const { key, link, tenant, host, emit, retract } = context;
    const metadata = parseKey(key);
    await host.get(COPY_RECEIPT, metadata);
    const { state, object: reference } = await tenant.get(REFERENCE, metadata);
    if (state === "unknown") return;
    if (!reference) await retract(COPY_RECEIPT, metadata);

    const config = parseReferenceName(metadata.name);
    const receipt = { ...COPY_RECEIPT, metadata, version: reference?.version };
    try {
      const outcome = await copy(config, metadata.namespace, reference?.version !== undefined, context);
      if (reference) await emit(receipt);
      return outcome;
    } catch (error) {
      const refusal = reference && asRefusal(error, link.host);
      if (refusal) await emit({ ...receipt, refusal: { reason: refusal.reason, message: refusal.message } });
      throw error;
    }
  },
});

/** pod-forward tells the pod's owner of any other. */
function isCopyable(config: ConfigName): boolean {
  return canExist(config) && nameInTenant(config) === config.name;
}

async function copy(
  config: ConfigName,
  namespace: string | undefined,
  isWanted: boolean,
  context: LinkContext,
): Promise<Outcome> {
  const { link, tenant, host, target } = context;
  const [kind, name] = [CONFIG_KINDS[config.kind], { namespace, name: nameOnHost(config) }];
  const { object: current } = await host.get<Config>(kind, name, { from: "live" });
  const source = isWanted
    ? (await tenant.get<Config>(kind, { ...name, name: config.name }, { from: "live" })).object
    : undefined;
  if (current && !current.metadata.labels?.[LABEL.copy]) {
    if (!source) return;
    throw new Refusal(REASON.notOurs, `${link.host} has a ${config.kind} ${name.name} that podferry did not make`);
  }

  const wanted = source && contentsOf(source);
  if (current && wanted && current.type === wanted.type && !current.immutable) {
    const patch = mergePatch(contentsOf(current), wanted);
    if (patch) await target.patch(current, patch);
  } else {
    if (current) await target.delete(current);
    if (wanted) await target.create({ ...kind, metadata: { ...name, labels: { [LABEL.copy]: "true" } }, ...wanted });
  }
  return untilWatched(host, kind, wanted ? [name] : []);
}
