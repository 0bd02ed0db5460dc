import { diffArrays } from "diff";
import { stringify } from "yaml";
import { type AnyObject, type KubeObject, keyOf, SECRET, sameKind } from "../../../shared/k8s/mod.ts";
import { indented, jsonLine, paint } from "../terminal/mod.ts";
import type { Call } from "./calls.ts";
import type { Write } from "./writes.ts";

export type WriteFormat = "diff" | "line" | "json";

const VERB_STYLES = { create: "green", delete: "red", retract: "red" } as Record<Write["verb"], "green" | "red">;

/** No format shows what a Secret holds. */
export function renderWrite(write: Write, { instance, key, event }: Call, format: WriteFormat): string[] {
  const { verb, subresource, patch } = write;
  const { apiVersion, kind, metadata } = write.object;
  const shown = (value: object, before?: object) => (sameKind(SECRET, write.object) ? hidden(value, before) : value);
  const ends = verb === "delete" || verb === "retract" || verb === "post";
  if (format === "json") {
    const { namespace, name } = metadata;
    const place = {
      cluster: instance.cluster,
      link: instance.link?.name,
      apiVersion,
      kind,
      namespace,
      name,
      subresource,
    };
    const body = ends ? {} : { [verb === "patch" ? "patch" : "object"]: shown(patch ?? write.object) };
    return [jsonLine({ time: event.time, verb, ...place, key, event: event.id, ...body })];
  }
  const head = [
    paint("gray", event.time ?? "-"),
    paint(undefined, instance.cluster),
    paint(VERB_STYLES[verb] ?? "yellow", verb),
    paint("bold", `${kind} ${keyOf(metadata)}${subresource ? ` (${subresource})` : ""}`),
  ].join("  ");
  if (format === "line" || ends) return [head];
  const before = write.before ? yamlLines(shown(write.before)) : [];
  return [head, ...indented(diffOf(before, yamlLines(shown(write.object, write.before))))];
}

/** `kubectl apply` leaves the values in an annotation too. */
function hidden(secret: Partial<AnyObject> | object, before?: object): object {
  const mask = (values: unknown, old: unknown) =>
    values &&
    Object.fromEntries(
      Object.entries(values).map(([key, value]) => {
        const was = (old as Record<string, unknown> | undefined)?.[key];
        return [key, value === null ? null : was === undefined || was === value ? "(hidden)" : "(hidden, changed)"];
      }),
    );
  const now = secret as Partial<AnyObject>;
  const old = (before ?? {}) as Partial<AnyObject>;
  const metadata = { ...now.metadata, annotations: mask(now.metadata?.annotations, old.metadata?.annotations) };
  return { ...now, metadata, data: mask(now.data, old.data), stringData: mask(now.stringData, old.stringData) };
}

/** Without what the line above says, and without the server's bookkeeping. */
function yamlLines(object: object): string[] {
  const { apiVersion: _apiVersion, kind: _kind, metadata, ...fields } = object as KubeObject;
  const noise = ["name", "namespace", "uid", "resourceVersion", "creationTimestamp", "generation", "managedFields"];
  const kept = Object.entries(metadata).filter(([field, value]) => value !== undefined && !noise.includes(field));
  const value = { ...(kept.length > 0 && { metadata: Object.fromEntries(kept) }), ...fields };
  const text = stringify(value, { lineWidth: 0, aliasDuplicateObjects: false, sortMapEntries: true }).trimEnd();
  return text === "{}" ? [] : text.split("\n");
}

/** The lines that changed, each below the keys that it is in. */
function diffOf(before: string[], after: string[]): string[] {
  const lines: string[] = [];
  let parents: string[] = [];
  for (const { value, added, removed } of diffArrays(before, after)) {
    for (const line of value) {
      parents = parents.filter((parent) => indentOf(parent) < indentOf(line));
      if (!added && !removed) parents.push(line);
      else {
        lines.push(...parents.splice(0).map((parent) => paint("gray", `  ${parent}`)));
        lines.push(added ? paint("green", `+ ${line}`) : paint("red", `- ${line}`));
      }
    }
  }
  return lines.length > 0 || after.length === 0 ? lines : [paint("gray", "  (no change)")];
}

function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}
