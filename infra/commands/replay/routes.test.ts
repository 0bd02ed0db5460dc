import { expect, test } from "vitest";
import { type AnyObject, NAMESPACE, parseSelector } from "../../../shared/k8s/mod.ts";
import { envelopeOf, LABEL } from "../../../shared/protocol/mod.ts";
import { FUNCTION_DEFAULTS } from "../../../shared/routing/mod.ts";
import { sampleLink } from "../../../test/support/samples.ts";
import { Routes } from "./routes.ts";

const WIDGET = { apiVersion: "example.test/v1", kind: "Widget" };

function lanesFor(side: "tenant" | "host") {
  const definition = { on: [{ side, ...WIDGET }], perLink: true, handle() {} };
  const link = sampleLink({ pods: { namespaces: parseSelector("lent") } });
  const routes = new Routes({ name: "copy", version: "", definition, ...FUNCTION_DEFAULTS }, [link]);
  return (data: AnyObject, sentTo?: string) => {
    const origin = { cluster: link[side], link: sentTo, shared: sentTo ? true : undefined, time: new Date(0) } as const;
    return routes.ofEvent({ ...envelopeOf(data, "changed", origin), data }).flatMap(({ lane }) => lane.link ?? []);
  };
}

test("a replay gives a link nothing from outside its pods.namespaces", () => {
  const linksOf = lanesFor("tenant");
  const widget = (namespace: string) => ({ ...WIDGET, metadata: { namespace, name: "w" } });
  expect(linksOf({ ...NAMESPACE, metadata: { name: "shop", labels: { lent: "" } } })).toEqual(["dev:east"]);
  expect(linksOf({ ...NAMESPACE, metadata: { name: "payroll" } })).toEqual([]);
  expect(linksOf(widget("shop"))).toEqual(["dev:east"]);
  expect(linksOf(widget("payroll"), "dev:east")).toEqual([]);
  expect(linksOf(widget("unrecorded"))).toEqual([]);
  expect(linksOf(widget("unrecorded"), "dev:east")).toEqual(["dev:east"]);
});

test("a replay gives a link nothing that was made for another tenant", () => {
  const linksOf = lanesFor("host");
  expect(linksOf({ ...WIDGET, metadata: { name: "w" } })).toEqual(["dev:east"]);
  expect(linksOf({ ...WIDGET, metadata: { name: "w", labels: { [LABEL.tenant]: "ml" } } })).toEqual([]);
});
