import { guessPlural } from "../../../shared/k8s/mod.ts";
import type { CloudEvent } from "../../../shared/protocol/mod.ts";

export const FILTER_OPTIONS = {
  kind: { type: "string", multiple: true, value: "KIND", help: "Only this kind, such as pod; repeatable" },
  namespace: { type: "string", short: "n", value: "NAME", help: "Only this namespace, by the tenant's name for it" },
  object: { type: "string", value: "[NAMESPACE/]NAME", help: "Only objects of this name" },
} as const;

export function filterFrom(flags: { kind?: string[]; namespace?: string; object?: string }) {
  const { namespace, object } = flags;
  const kinds = flags.kind?.flatMap((text) => text.toLowerCase().split(","));
  return ({ data, subject }: CloudEvent): boolean =>
    (!kinds || kinds.includes(data.kind.toLowerCase()) || kinds.includes(guessPlural(data))) &&
    (namespace === undefined || namespace === data.metadata.namespace) &&
    (object === undefined || object === subject || object === data.metadata.name);
}
