import { expect, onTestFinished, test, vi } from "vitest";
import { json, mockCluster } from "../../../test/support/mock-cluster.ts";
import type { Logger } from "../../diagnostics/mod.ts";
import { keepSigned } from "./signing.ts";

test("a request that is approved and never issued is reported, with the fix", async () => {
  const resources = [{ name: "certificatesigningrequests", kind: "CertificateSigningRequest", namespaced: false }];
  const approved = json({ metadata: { name: "podferry-kubelet-a" }, status: { conditions: [{ type: "Approved" }] } });
  const cluster = await mockCluster(json({ resources }), (response, received) => {
    vi.setSystemTime(Date.now() + 31_000);
    approved(response, received);
  });
  const errors: unknown[] = [];
  const log: Logger = { debug() {}, info() {}, warn() {}, error: (line) => errors.push(line), child: () => log };
  const stop = new AbortController();
  onTestFinished(() => {
    stop.abort();
    vi.useRealTimers();
  });

  const signing = { tenant: cluster.connect(), signerName: "example.test/idle", address: "127.0.0.1", log };
  void keepSigned(signing, () => {}, stop.signal);
  await expect.poll(() => errors, { timeout: 20_000 }).toHaveLength(1);
  expect(errors[0]).toMatch(/podferry-kubelet-a is approved, but example\.test\/idle has issued no .*certFile/);
});
