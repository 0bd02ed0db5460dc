import { expect, test } from "vitest";
import { NODE, type Node, SERVICE } from "../../../shared/k8s/mod.ts";
import { LABEL } from "../../../shared/protocol/mod.ts";
import { sampleLink } from "../../../test/support/samples.ts";
import { findingsOnOverlap, findingsOnRanges } from "./range-checks.ts";

function node(podCidr: string, addresses: string[], labels = {}): Node {
  const status = { addresses: addresses.map((address) => ({ type: "InternalIP", address })) };
  return { ...NODE, metadata: { name: "n1", labels }, spec: { podCIDRs: [podCidr] }, status };
}

const nodes = [
  node("10.244.1.0/24", ["192.0.2.1", "127.0.0.1", "n1.example"]),
  node("10.9.0.0/24", ["198.51.100.1"], { [LABEL.host]: "west" }),
];
const services = [["10.96.0.1", "fd00::1"], ["None"]].map((clusterIPs) => ({
  ...SERVICE,
  metadata: { name: "web" },
  spec: { clusterIPs },
}));
const OTHERS = ["192.0.2.0/24", "10.96.0.0/12", "fd00::/64"];

test.each([
  [["10.244.0.0/16", ...OTHERS], []],
  [["10.244.1.128/25", "10.244.1.0/25", ...OTHERS], []],
  [["10.244.1.0/25", ...OTHERS], ["1 pod CIDR (10.244.1.0/24)"]],
  [["10.0.0.0/8"], ["1 node IP (192.0.2.1)", "1 cluster IP (fd00::1)"]],
])("the ranges %j miss %j", (ranges, missed) => {
  const warnings = findingsOnRanges("east", ranges, nodes, services).filter(({ is }) => is === "warning");
  expect(warnings.map(({ what }) => /miss (.*\))/.exec(what)?.[1])).toEqual(missed);
});

test.each([
  [
    ["10.244.0.0/24", "10.244.1.0/24"],
    ["10.244.1.0/24"],
    ["dev's pod range 10.244.1.0/24 overlaps east's 10.244.1.0/24"],
  ],
  [
    ["10.244.0.0/24"],
    ["10.96.0.0/12", "10.244.0.0/16"],
    ["dev's pod range 10.244.0.0/24 overlaps east's 10.244.0.0/16"],
  ],
  [["10.244.0.0/24"], ["10.244.1.0/24"], []],
])("the pod ranges %j and %j", (tenants, hosts, said) => {
  expect(findingsOnOverlap(sampleLink(), "dev", tenants, hosts).map(({ what }) => what.split(",")[0])).toEqual(said);
});
