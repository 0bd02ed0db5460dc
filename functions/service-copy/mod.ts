// The Services of a namespace that has forwarded pods → their copies on the host, which last as long as they do.
import { defineSync, keyOf, SERVICE } from "podferry";
import { mergePatch } from "podferry/k8s";
import { isApiServerService } from "podferry/policy";
import { ANY_FAMILIES, canBecome, familiesPatch, familiesToAsk, hostSpec, portableSpec } from "./spec.ts";

export default defineSync({
  kind: SERVICE,
  from: "tenant",
  select: "namespacesWithPods",
  confidential: true,
  holdsPods: true,

  translate(source, { link }) {
    if (isApiServerService(SERVICE, keyOf(source.metadata))) return undefined;
    return { metadata: { labels: {}, annotations: {} }, spec: { ...hostSpec(source, link), ...familiesToAsk(source) } };
  },

  mustRecreate: (current, wanted) =>
    current.metadata.deletionTimestamp !== undefined || !canBecome(current, wanted.spec),

  changes(current, wanted) {
    const spec = { ...mergePatch(portableSpec(current), portableSpec(wanted)), ...familiesPatch(current, wanted) };
    return Object.keys(spec).length > 0 ? { spec } : undefined;
  },

  // A host tells which IP families it has only by refusing one that it lacks.
  ifRefused(wanted, { status, message }) {
    if (status !== 422 || !message.includes("spec.ipFamilies")) return undefined;
    return { ...wanted, spec: { ...portableSpec(wanted), ...ANY_FAMILIES } };
  },
});
