import { once } from "node:events";
import { writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net, { type AddressInfo, type Socket } from "node:net";
import { join } from "node:path";
import { type Duplex, pipeline } from "node:stream";
import type { TLSSocket } from "node:tls";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { createAuthority } from "../infra/lab/authority.ts";
import { type KubeClient, UnreachableError } from "../shared/kube/mod.ts";
import { connectTo, folderWith, kubeconfigOf } from "./support/mock-cluster.ts";

const authority = await createAuthority("test");
const ann = await authority.issue("CN=ann");
const bob = await authority.issue("CN=bob");
const trust = { "certificate-authority-data": btoa(authority.cert) };
const asAnn = { "client-certificate-data": btoa(ann.cert), "client-key-data": btoa(ann.key) };

async function listen(server: net.Server): Promise<number> {
  const sockets: Socket[] = [];
  server.on("connection", (socket) => sockets.push(socket));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

/** Answers with the name in the client's certificate. */
async function startServer(hostname = "127.0.0.1", issuer = authority): Promise<{ port: number; server: string }> {
  const tls = { ...(await issuer.issue("CN=server", [hostname])), ca: authority.cert, requestCert: true };
  const port = await listen(
    https.createServer(tls, ({ socket }, response) =>
      response.end((socket as TLSSocket).getPeerCertificate().subject.CN),
    ),
  );
  return { port, server: `https://127.0.0.1:${port}` };
}

function tunnel(client: Duplex, port: number): void {
  pipeline(client, net.connect(port, "127.0.0.1"), client, () => {});
}

/** Leads to the port whatever it is asked for, and records what it was asked. */
async function startHttpProxy(port: number, asked: string[]): Promise<string> {
  const proxy = http.createServer().on("connect", ({ url }, socket) => {
    asked.push(url ?? "");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    tunnel(socket, port);
  });
  return `http://127.0.0.1:${await listen(proxy)}`;
}

async function startSocksProxy(port: number, asked: string[]): Promise<string> {
  const proxy = net.createServer(async (socket) => {
    await once(socket, "data");
    socket.write(Buffer.of(5, 0));
    const [request]: Buffer[] = await once(socket, "data");
    const isName = request[3] === 3;
    const host = isName ? request.subarray(5, -2).toString() : request.subarray(4, -2).join(".");
    asked.push(`${host}:${request.readUInt16BE(request.length - 2)}`);
    socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    tunnel(socket, port);
  });
  return `socks5://127.0.0.1:${await listen(proxy)}`;
}

function connect(cluster: object, user: object = asAnn): KubeClient {
  return connectTo(join(folderWith({ config: kubeconfigOf(cluster, user) }), "config"));
}

const whoAmI = (client: KubeClient) => client.request("GET", "/");

describe.sequential("a kubeconfig's TLS and proxy settings", () => {
  afterEach(() => {
    vi.useRealTimers();
    vi.unstubAllEnvs();
  });

  test("certificate files are found beside the kubeconfig, and used once rotated", async () => {
    const { server } = await startServer();
    const config = kubeconfigOf(
      { server, "certificate-authority": "ca" },
      { "client-certificate": "cert", "client-key": "key" },
    );
    const folder = folderWith({ config, ca: authority.cert, ...ann });
    const client = connectTo(join(folder, "config"));
    expect(await whoAmI(client)).toBe("ann");
    for (const [name, pem] of Object.entries(bob)) writeFileSync(join(folder, name), pem);
    vi.setSystemTime(Date.now() + 61_000);
    expect(await whoAmI(client)).toBe("bob");
  });

  test("a plugin may issue a certificate", async () => {
    const credential = JSON.stringify({ status: { clientCertificateData: bob.cert, clientKeyData: bob.key } });
    const exec = { command: "cat", args: [join(folderWith({ credential }), "credential")] };
    expect(await whoAmI(connect({ server: (await startServer()).server, ...trust }, { exec }))).toBe("bob");
  });

  test("a certificate beside a plugin is used, and the plugin is not run", async () => {
    const user = { ...asAnn, exec: { command: "false" } };
    expect(await whoAmI(connect({ server: (await startServer()).server, ...trust }, user))).toBe("ann");
  });

  test("an intermediate authority is trusted without its root, and vouches for none of its siblings", async () => {
    const issuer = await authority.intermediate("issuer");
    const sibling = await authority.intermediate("sibling");
    const { server } = await startServer("127.0.0.1", issuer);
    expect(await whoAmI(connect({ server, "certificate-authority-data": btoa(issuer.cert) }))).toBe("ann");
    const misled = connect({ server, "certificate-authority-data": btoa(sibling.cert) });
    await expect(whoAmI(misled)).rejects.toThrow("certificate");
  });

  test("the system's authorities are trusted, unless the kubeconfig names its own", async () => {
    const { server } = await startServer();
    const damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    const folder = folderWith({ "any-name": damaged + authority.cert, notes: "no certificate" });
    vi.stubEnv("SSL_CERT_FILE", join(folder, "any-name"));
    expect(await whoAmI(connect({ server }))).toBe("ann");

    vi.stubEnv("SSL_CERT_FILE", join(folder, "notes"));
    await expect(whoAmI(connect({ server }))).rejects.toThrow("certificate");
    vi.stubEnv("SSL_CERT_DIR", `${join(folder, "missing")}:${folder}`);
    expect(await whoAmI(connect({ server }))).toBe("ann");

    const other = btoa((await createAuthority("other")).cert);
    await expect(whoAmI(connect({ server, "certificate-authority-data": other }))).rejects.toThrow("certificate");
  });

  test("a server of another authority is refused, until the kubeconfig trusts it", async () => {
    const { server } = await startServer();
    const config = join(folderWith({ config: kubeconfigOf({ server }, asAnn) }), "config");
    const client = connectTo(config);
    writeFileSync(config, kubeconfigOf({ server, ...trust }, asAnn));
    await expect(whoAmI(client)).rejects.toThrow(/^cannot reach cluster "east" at https:.*certificate/);
    expect(await whoAmI(client)).toBe("ann");
  });

  test("a server of another name needs tls-server-name, or insecure-skip-tls-verify", async () => {
    const { server } = await startServer("api.test");
    await expect(whoAmI(connect({ server, ...trust }))).rejects.toThrow(UnreachableError);
    expect(await whoAmI(connect({ server, ...trust, "tls-server-name": "api.test" }))).toBe("ann");
    expect(await whoAmI(connect({ server, "insecure-skip-tls-verify": true }))).toBe("ann");
  });

  test.each([
    ["HTTP", startHttpProxy],
    ["SOCKS", startSocksProxy],
  ])("proxy-url keeps one tunnel through a proxy that speaks %s", async (_protocol, startProxy) => {
    const { port, server } = await startServer();
    const asked: string[] = [];
    const client = connect({ server, ...trust, "proxy-url": await startProxy(port, asked) });
    expect([await whoAmI(client), await whoAmI(client), await whoAmI(client)]).toEqual(["ann", "ann", "ann"]);
    expect(asked).toEqual([`127.0.0.1:${port}`]);
  });

  test("a socks5 proxy resolves the server's name", async () => {
    const asked: string[] = [];
    const proxy = await startSocksProxy((await startServer("api.localhost")).port, asked);
    expect(await whoAmI(connect({ server: "https://api.localhost:6443", ...trust, "proxy-url": proxy }))).toBe("ann");
    expect(asked).toEqual(["api.localhost:6443"]);
  });

  test("HTTPS_PROXY is used", async () => {
    const asked: string[] = [];
    vi.stubEnv("HTTPS_PROXY", await startHttpProxy((await startServer("api.localhost")).port, asked));
    vi.stubEnv("NO_PROXY", "other.test");
    expect(await whoAmI(connect({ server: "https://api.localhost", ...trust }))).toBe("ann");
    expect(asked).toEqual(["api.localhost:443"]);
  });
});
