import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { selfSigned } from "../kubelet/tenant/certificates.ts";
import { KubeletEndpoint } from "./kubelet-endpoint.ts";

async function endpointFor(advertise: string, certifiedFor?: string) {
  const folder = mkdtempSync(join(tmpdir(), "podferry-endpoint-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const certFile = join(folder, "tls.crt");
  if (certifiedFor) writeFileSync(certFile, (await selfSigned(certifiedFor)).cert);
  const tls = certifiedFor ? { certFile, keyFile: "unread" } : undefined;
  const warnings: unknown[] = [];
  const config = { listen: { host: "0.0.0.0", port: 10250 }, advertise, tls };
  return { ...(await new KubeletEndpoint(config, { warn: (line) => warnings.push(line) }).current()), warnings };
}

test("a name is resolved, and an IP is left as it is", async () => {
  expect(await endpointFor("localhost")).toEqual({ address: "localhost", ip: "127.0.0.1", port: 10250, warnings: [] });
  expect(await endpointFor("192.0.2.10")).toEqual({ address: "192.0.2.10", port: 10250, warnings: [] });
});

test("the IP is given only if the configured certificate is valid for it", async () => {
  expect(await endpointFor("localhost", "127.0.0.1")).toMatchObject({ ip: "127.0.0.1", warnings: [] });
  expect(await endpointFor("localhost", "localhost")).toMatchObject({
    ip: undefined,
    warnings: [expect.stringContaining("is not valid for 127.0.0.1")],
  });
});
