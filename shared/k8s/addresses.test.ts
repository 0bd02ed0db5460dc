import { BlockList, isIP, SocketAddress } from "node:net";
import fc from "fast-check";
import { expect, test } from "vitest";
import { type AddressRange, overlapping, overlaps, parseCidr, parseIp } from "./addresses.ts";

const SEEDED = { seed: 1, numRuns: 2000 };

const octet = fc.oneof(fc.constantFrom(0, 1, 127, 128, 255), fc.nat(255));
const group = fc.oneof(fc.constantFrom(0, 0, 1, 0xffff), fc.nat(0xffff));
const ipv4 = fc.array(octet, { minLength: 4, maxLength: 4 }).map((octets) => octets.join("."));
/** Written out, so that Node decides the short form. It puts dots in one that holds an IPv4 address. */
const ipv6 = fc
  .array(group, { minLength: 8, maxLength: 8 })
  .map((groups) => new SocketAddress({ address: groups.map((each) => each.toString(16)).join(":"), family: "ipv6" }))
  .map(({ address }) => address)
  .filter((address) => !address.includes("."));
const FAMILIES = [
  ["ipv4", ipv4, 32],
  ["ipv6", ipv6, 128],
] as const;

test.each([
  ["0.0.0.0", "IPv4", 0n],
  ["10.244.0.91", "IPv4", 0x0af4005bn],
  ["255.255.255.255", "IPv4", 0xffffffffn],
  ["::", "IPv6", 0n],
  ["::1", "IPv6", 1n],
  ["1::", "IPv6", 1n << 112n],
  ["fd00::a:0:0:1", "IPv6", (0xfd00n << 112n) | (0xan << 48n) | 1n],
])("%s is an address", (text, family, value) => {
  expect(parseIp(text)).toEqual({ family, first: value, last: value });
});

// biome-ignore format: one family a line
test.each([
  "", "10.0244.0.91", "010.0.0.1", "10.0.1", "167772161", "0xa.0.0.1", "256.0.0.1", "10.0.0.1.", " 10.0.0.1", "10.0.0.1\n", "10.0.0.1/32", "１0.0.0.1",
  "::ffff:10.244.0.91", "FD00::1", "fd00::01", "fd00:0:0:0:0:0:0:1", "1::2::3", "fe80::1%eth0", "[::1]", "::1]:80/[", "::\t1",
])("%j is no address in its canonical form", (text) => {
  expect(parseIp(text)).toBeUndefined();
});

test("whatever passes is an address to Node too, and no other text has its value", () => {
  const piece = fc.constantFrom("0", "00", "1", "10", "255", "256", "ffff", "F", "");
  const texts = fc.tuple(fc.array(piece, { minLength: 3, maxLength: 9 }), fc.constantFrom(".", ":"));
  const spellings = new Map<string, string>();
  const check = ([pieces, separator]: [string[], string]): void => {
    const text = pieces.join(separator);
    const ip = parseIp(text);
    if (isIP(text) === 4) expect(ip?.family).toBe("IPv4");
    if (!ip) return;
    expect(`IPv${isIP(text)}`).toBe(ip.family);
    expect(spellings.get(`${ip.family} ${ip.first}`) ?? text).toBe(text);
    spellings.set(`${ip.family} ${ip.first}`, text);
  };
  fc.assert(fc.property(texts, check), { ...SEEDED, numRuns: 10_000 });
  expect(spellings.size).toBeGreaterThan(100);
});

test.each(FAMILIES)(
  "a range of %s holds what Node's BlockList holds, and overlaps what it nests with",
  (family, address, bits) => {
    const holds = (start: string, prefix: number, other: string): boolean => {
      const list = new BlockList();
      list.addSubnet(start, prefix, family);
      return list.check(other, family);
    };
    const prefixes = fc.oneof(fc.nat(8), fc.nat(bits));
    const property = fc.property(address, prefixes, address, prefixes, (one, prefix, other, otherPrefix) => {
      const cidr = `${one}/${prefix}`;
      expect(overlapping([cidr], parseIp(one) as AddressRange)).toBe(cidr);
      expect(overlapping([cidr], parseIp(other) as AddressRange) === cidr).toBe(holds(one, prefix, other));
      expect(overlaps(parseCidr(cidr), parseCidr(`${other}/${otherPrefix}`))).toBe(
        holds(one, Math.min(prefix, otherPrefix), other),
      );
    });
    fc.assert(property, SEEDED);
  },
);

test.each([
  ["10.244.0.0/16", "10.244.255.255/32", true],
  ["10.244.0.0/16", "10.245.0.0/32", false],
  ["10.244.0.0/16", "10.243.255.255/32", false],
  ["FD00::/64", "fd00::ffff:ffff:ffff:ffff/128", true],
  ["0.0.0.0/0", "::/0", false],
])("%s and %s overlap: %s", (one, other, expected) => {
  expect(overlaps(parseCidr(one), parseCidr(other))).toBe(expected);
});

test.each(["10.0.0.0", "10.0.0.0/", "10.0.0.0/33", "10.0.0.0/-1", "10.0.0.0/255.0.0.0", "10/8", "::/129", "/8"])(
  "%j is no range",
  (text) => {
    expect(() => parseCidr(text)).toThrow(`"${text}" is not a CIDR range`);
  },
);
