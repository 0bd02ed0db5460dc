import { expect, test } from "vitest";
import { sampleLink } from "../../test/support/samples.ts";
import { hostExternalName } from "./external-name.ts";

const link = { ...sampleLink(), domains: { tenant: "dev.local", host: "east.dev.local" } };
const SHOP = "dev-shop-6641a2";

test.each([
  ["db.shop.svc.dev.local", `db.${SHOP}.svc.east.dev.local`],
  ["db.shop.svc.east.dev.local", `db.${SHOP}.svc.east.dev.local`],
  ["DB.Shop.SVC.Dev.Local.", `db.${SHOP}.svc.east.dev.local.`],
  ["db-0.db.shop.svc.dev.local", `db-0.db.${SHOP}.svc.east.dev.local`],
  ["10-0-0-1.shop.pod.dev.local", `10-0-0-1.${SHOP}.pod.east.dev.local`],
  ["db.shop.svc", `db.${SHOP}.svc.east.dev.local`],
  ["db.east.dev.local", "no-such-service.invalid"],
  ["svc.dev.local", "no-such-service.invalid"],
  ["dev.local", "no-such-service.invalid"],
  [`${"a.".repeat(115)}db.shop.svc.dev.local`, "no-such-service.invalid"],
  ["db.shop.svc.notdev.local", "db.shop.svc.notdev.local"],
  ["db.shop.svc.dev.local.example.test.", "db.shop.svc.dev.local.example.test."],
])("%s is %s on the host", (name, expected) => {
  expect(hostExternalName(name, link)).toBe(expected);
});

test.each([
  ["kubernetes.default.svc.cluster.local", "kubernetes.podferry-dev-ef260e-system.svc.cluster.local"],
  ["registry.infra.svc.cluster.local", "images.shared.svc.cluster.local"],
  ["r-0.registry.infra.svc", "r-0.images.shared.svc.cluster.local"],
  ["registry.shop.svc.cluster.local", `registry.${SHOP}.svc.cluster.local`],
])("%s is %s, as the tenant's DNS has it", (name, expected) => {
  const dns = { image: "coredns", replicas: 1, hostServices: { "registry.infra": "images.shared" } };
  expect(hostExternalName(name, { ...sampleLink(), dns })).toBe(expected);
});
