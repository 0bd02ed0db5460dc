import { BlockList } from "node:net";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sampleLink } from "../../test/support/samples.ts";
import type { LinkConfig } from "./link.ts";
import { copiesAllServices, mayExpose, mayRoute, whyForbiddenAddress, whyNotRouted } from "./network.ts";

type Settings = Partial<LinkConfig>;

const linkWith = (settings: Settings): LinkConfig => ({ ...sampleLink(), ...settings });

test.each<[LinkConfig["expose"], string[]]>([
  [undefined, []],
  [{}, ["ingressClass", "gateways", "loadBalancers"]],
  [{ default: true }, ["ingressClass", "gateways", "loadBalancers"]],
  [{ ingressClass: "traefik", hostnames: ["a.example"] }, ["ingressClass"]],
  [{ gateways: ["edge/shared"], loadBalancers: 1 }, ["gateways", "loadBalancers"]],
  [{ gateways: [], loadBalancers: 0 }, ["loadBalancers"]],
  [{ nodePorts: { first: 30010, last: 30019 } }, []],
])("expose: %j runs %j", (expose, keys) => {
  const all = ["ingressClass", "gateways", "loadBalancers"] as const;
  expect(all.filter((key) => mayExpose(linkWith({ expose }), key))).toEqual(keys);
});

test.each<[Settings, boolean, boolean]>([
  [{}, false, false],
  [{ storage: {} }, false, false],
  [{ dns: { image: "coredns", replicas: 1 } }, false, true],
  [{ expose: {} }, false, true],
  [{ network: {} }, true, false],
  [{ network: { routed: ["10.52.0.0/16"] } }, true, true],
  [{ network: { routed: [] } }, true, false],
  [{ network: { serviceRange: "10.112.0.0/16" } }, false, true],
])("%j routes: %s, and copies all Services: %s", (settings, routes, copiesAll) => {
  expect([mayRoute(linkWith(settings)), copiesAllServices(linkWith(settings))]).toEqual([routes, copiesAll]);
});

const SPECIAL = "is a loopback, link-local or other special address";
const wide = linkWith({ hostRanges: ["10.244.0.0/16", "fd00::/64"], network: { routed: ["0.0.0.0/0", "::/0"] } });

test.each([
  ["10.52.0.1", undefined],
  ["10.245.0.0", undefined],
  ["fd01::1", undefined],
  ["10.244.255.255", "is within east's own ranges"],
  ["fd00::1", "is within east's own ranges"],
  ...["10.0244.0.91", "::ffff:10.244.0.91", "db.example"].map((text) => [
    text,
    "is not an IP address in its canonical form",
  ]),
  ...["0.0.0.0", "127.0.0.1", "169.254.0.1", "224.0.0.1", "255.255.255.255"].map((text) => [text, SPECIAL]),
  ...["::", "::1", "::af4:5b", "::ffff:af4:5b", "fe80::1", "ff02::1"].map((text) => [text, SPECIAL]),
])("with everything routed, %s: %s", (address = "", why) => {
  expect([whyForbiddenAddress(address, wide), whyNotRouted(address, wide)]).toEqual([why, why]);
});

test("an address that is allowed need not be routed", () => {
  expect(whyForbiddenAddress("192.0.2.1", sampleLink())).toBeUndefined();
  expect(whyNotRouted("192.0.2.1", sampleLink())).toBe("is outside network.routed");
});

test("an address passes just where Node's BlockList has it routed, and neither the host's nor special", () => {
  const address = fc
    .tuple(fc.constantFrom(0, 10, 126, 127, 169, 223, 224), fc.constantFrom(0, 253, 254), fc.nat(255), fc.nat(255))
    .map((octets) => octets.join("."));
  const cidrs = fc.array(
    fc.tuple(address, fc.nat(20)).map((parts) => parts.join("/")),
    { maxLength: 3 },
  );
  const holds = (ranges: string[], ip: string): boolean => {
    const list = new BlockList();
    for (const [start = "", prefix] of ranges.map((range) => range.split("/"))) list.addSubnet(start, Number(prefix));
    return list.check(ip);
  };
  const special = ["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4"];
  const property = fc.property(address, cidrs, cidrs, (ip, routed, hostRanges) => {
    const passes = whyNotRouted(ip, linkWith({ hostRanges, network: { routed } })) === undefined;
    expect(passes).toBe(holds(routed, ip) && !holds([...hostRanges, ...special], ip));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
