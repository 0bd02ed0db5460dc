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

test("kubernetes.default is not the host's API", () => {
  expect(hostExternalName("kubernetes.default.svc.cluster.local", sampleLink())).toMatch(
    /^kubernetes\.dev-default-[0-9a-f]{6}\.svc\.cluster\.local$/,
  );
});
