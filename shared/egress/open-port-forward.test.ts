import { expect, test } from "vitest";
import { sampleLink } from "../../test/support/samples.ts";
import { HostUnreachable } from "../kubelet/tenant/open-call.ts";
import { openPortForward } from "./open-port-forward.ts";

const BACKEND = { link: sampleLink(), pod: { namespace: "shop", name: "web", uid: "u" }, port: 443 };
const TIMEOUTS = { hostMs: 1, podMs: 1 };
const server = { maxPayload: 2 ** 20 };

test("a host that takes no call is out of reach", async () => {
  const bus = { server, request: () => new Promise(() => {}) };
  await expect(openPortForward(bus, BACKEND, TIMEOUTS)).rejects.toBeInstanceOf(HostUnreachable);
});

test("a silent node is not blamed on its host, and its channel is closed", async () => {
  const data = Buffer.from(JSON.stringify({ answer: { id: "0".repeat(32) } }));
  const subjects = new Set<string>();
  const subscribe = (subject: string) => subjects.add(subject) && (() => subjects.delete(subject));
  const bus = { server, request: async () => ({ data }), publish() {}, subscribe };
  await expect(openPortForward(bus, BACKEND, TIMEOUTS)).rejects.toThrow(/^its node on .* does not answer/);
  await expect.poll(() => subjects.size).toBe(0);
});
