import { expect, test } from "vitest";
import { BUDGET, ENDPOINT_SLICE } from "../../../shared/k8s/mod.ts";
import { siteSettings } from "../../../shared/link/mod.ts";
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import type { Side } from "../../../shared/protocol/mod.ts";
import type { Heartbeat } from "../../../shared/protocol/operations.ts";
import { sampleLink } from "../../../test/support/samples.ts";
import { carriedBy } from "./carried-by.ts";

type Settings = Partial<LinkConfig>;

const OFFERS = { expose: { ingressClass: "traefik", loadBalancers: 2 } };
const linkWith = (settings: Settings): LinkConfig => ({ ...sampleLink(), ...settings });

function beatOf(side: Side, settings: Settings): Heartbeat {
  const syncs = settings.network ? [{ name: "endpoint-copy", kind: ENDPOINT_SLICE, parts: ["verdicts"] }] : [];
  return { ...siteSettings(linkWith(settings), side, undefined, "https://dev.example"), syncs } as Heartbeat;
}

test.each<[Settings, Settings, LinkConfig["expose"], boolean]>([
  [{ expose: {}, network: {} }, { ...OFFERS, network: { routed: ["10.52.0.0/16"] } }, OFFERS.expose, true],
  [{ expose: { loadBalancers: 9 } }, { ...OFFERS, network: {} }, { loadBalancers: 2 }, false],
  [{ ...OFFERS, network: {} }, {}, undefined, false],
  [{}, OFFERS, undefined, false],
])("a tenant's %j and a host's %j expose %j, and route: %s", (tenants, hosts, expose, isRouted) => {
  const carried = carriedBy(
    linkWith(tenants),
    { tenant: beatOf("tenant", tenants), host: beatOf("host", hosts) },
    false,
  );
  expect([carried.link.expose, carried.isRouted]).toEqual([expose, isRouted]);
});

test.each<[Settings, boolean, boolean]>([
  [{ expose: {} }, false, false],
  [{ expose: {} }, true, true],
  [OFFERS, false, true],
  [{}, false, true],
])("with no site running, %j as the host's config too (%s) tells the offers: %s", (settings, isHostsToo, knows) => {
  expect(carriedBy(linkWith(settings), {}, isHostsToo).knowsOffers).toBe(knows);
});

test.each([true, false])("a tenant's budgets and policies are carried only if the host has them too (%s)", (has) => {
  const tenants = { pods: { ...sampleLink().pods, budgets: { maxBlockMs: 1 } }, network: { policies: true } };
  const announced = { policies: {}, syncs: [{ name: "budget-copy", kind: BUDGET, parts: [] }] };
  const tenant = { ...beatOf("tenant", tenants), ...announced };
  const host = { ...beatOf("host", {}), ...(has && announced) };
  const { link } = carriedBy(linkWith(tenants), { tenant, host }, false);
  expect([Boolean(link.pods.budgets), Boolean(link.network?.policies)]).toEqual([has, has]);
});
