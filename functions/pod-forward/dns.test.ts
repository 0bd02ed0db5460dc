import { expect, test } from "vitest";
import { sampleLink, samplePod } from "../../test/support/samples.ts";
import { asksClusterDns, dnsSettings } from "./dns.ts";

const link = { ...sampleLink(), domains: { tenant: "dev.local", host: "east.local" } };
const own = ["shop.svc.dev.local", "svc.dev.local", "dev.local"];
const settingsFor = (dnsConfig?: object) => dnsSettings(samplePod({ spec: { dnsConfig } }), "10.96.0.53", link);

test.each([
  [undefined, false, true],
  ["ClusterFirst", true, false],
  ["ClusterFirstWithHostNet", true, true],
  ["Default", false, false],
  ["None", false, false],
])("the policy %s, with hostNetwork %s", (dnsPolicy, hostNetwork, asks) => {
  expect(asksClusterDns({ containers: [], dnsPolicy, hostNetwork })).toBe(asks);
});

test("a pod gets the tenant's server and domains", () => {
  const dnsConfig = { nameservers: ["10.96.0.53"], searches: own, options: [{ name: "ndots", value: "5" }] };
  expect(settingsFor()).toEqual({ dnsPolicy: "None", dnsConfig });
});

test("its own settings follow, as far as an API server takes them", () => {
  const searches = Array.from({ length: 32 }, (_, index) => `corp-${index}.example`);
  const options = [{ name: "edns0" }, { name: "ndots", value: "1" }];
  expect(
    settingsFor({ nameservers: ["192.0.2.1", "192.0.2.2", "192.0.2.3"], searches: ["dev.local", ...searches], options })
      .dnsConfig,
  ).toEqual({
    nameservers: ["10.96.0.53", "192.0.2.1", "192.0.2.2"],
    searches: [...own, ...searches.slice(0, 29)],
    options,
  });
  const long = Array.from({ length: 10 }, (_, index) => `${index}.${"a.".repeat(100)}x`);
  expect(settingsFor({ searches: long }).dnsConfig?.searches).toEqual([...own, ...long.slice(0, 9)]);
});
