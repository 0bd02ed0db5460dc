import { EVENT, type KubeEvent } from "podferry";
import { hostNamespace } from "podferry/policy";
import { expect, test } from "vitest";
import { sampleHostPod, sampleLink, samplePod } from "../../test/support/samples.ts";
import { eventOfHost } from "./events.ts";

function reflected(fields: Partial<KubeEvent>): KubeEvent {
  const source = { ...EVENT, metadata: { name: "web.1" }, involvedObject: { uid: "host-uid" }, ...fields };
  return eventOfHost(source, samplePod({ spec: { nodeName: "east-n1" } }), sampleHostPod(), sampleLink());
}

test("an Event names the mirror, the tenant's namespace and the tenant's pod", () => {
  const message = `web_${hostNamespace("dev", "shop")}(host-uid) left n1. Not n10, web-n1 or n1.example.`;
  expect(reflected({ message, source: { component: "kubelet", host: "n1" }, reportingInstance: "n1" })).toMatchObject({
    message: "web_shop(tenant-uid) left east-n1. Not n10, web-n1 or n1.example.",
    source: { component: "kubelet", host: "east-n1" },
    reportingInstance: "east-n1",
  });
});

test("a long message keeps its start and its end, in 1,024 characters", () => {
  const { message } = reflected({ message: `Invalid value: ${"😀".repeat(100_000)}: must be short` });
  expect(message).toMatch(/^Invalid value: 😀+ … 😀+: must be short$/u);
  expect(message?.length).toBeLessThanOrEqual(1024);
});
