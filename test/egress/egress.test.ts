import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { createServer as createHttpsServer } from "node:https";
import { createServer } from "node:net";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import { parseAllDocuments } from "yaml";
import { createAuthority } from "../../infra/lab/authority.ts";
import { CONFIG_MAP, SERVICE } from "../../shared/k8s/mod.ts";
import { accountsFor, urlFor, writeSiteConfig } from "../fleet/sites.ts";
import { startNats, test, until } from "../support/mod.ts";
import { connectThrough, listen, servePortForwards } from "./stage.ts";

/** On loopback, so that a wrong direct dial goes nowhere. */
const CLUSTER_IP = "127.77.0.10";
const POLL = { timeout: 30_000 };

test("an API server reaches a forwarded webhook between two sites with accounts", async ({
  scene,
  ownCluster,
  workspace,
  expect,
  onTestFinished,
}) => {
  const authority = await createAuthority("egress");
  const kubelet = createHttpsServer(await authority.issue("CN=node"));
  const ports = new Map<string, number>();
  const streams = servePortForwards(kubelet, (pod, port) => ports.get(`${pod}:${port}`));
  onTestFinished(() => kubelet.close().closeAllConnections());

  const socket = join(workspace.folder, "egress.sock");
  const connection = { proxyProtocol: "HTTPConnect", transport: { uds: { udsName: socket } } };
  const selector = JSON.stringify({
    apiVersion: "apiserver.k8s.io/v1beta1",
    kind: "EgressSelectorConfiguration",
    egressSelections: [{ name: "cluster", connection }],
  });
  const apiServerFlags = [
    `--egress-selector-config-file=${workspace.write("egress.json", selector)}`,
    "--service-cluster-ip-range=127.77.0.0/24",
  ];
  const clusters = { tenant: await ownCluster({ apiServerFlags }) };
  const s = await scene({ clusters, nodes: [{ kubeletPort: await listen(kubelet) }] });
  const { tenant, host, namespace } = s;

  // The host's copy of the config does not mention the socket, so at first it has no right to a port-forward.
  const nats = await startNats(workspace, "accounts", await accountsFor(s));
  const hostsCopy = writeSiteConfig(s, host, { servers: [nats.url] });
  const writeTenantsCopy = (path: string): string => {
    const own = { kubeconfig: tenant.kubeconfig, egress: { socket: path } };
    const config = { nats: { url: urlFor(tenant, nats.url) }, clusters: { [tenant.name]: own, [host.name]: {} } };
    return s.writeConfig({ config }, "tenant.yaml");
  };
  const tenantFlags = ["--config", writeTenantsCopy(socket), "--cluster", tenant.name];
  await s.granted();
  const tenantSite = s.up(...tenantFlags);
  s.up("--config", hostsCopy, "--cluster", host.name);

  const containers = [{ name: "app", image: "app", ports: [{ name: "tls", containerPort: 9443 }] }];
  await Promise.all(["a", "b"].map((name) => s.launch(name, { containers }, { labels: { app: "hook" } })));
  const servicePorts = [
    { name: "https", port: 443, targetPort: "tls" },
    { name: "name", port: 81 },
    { name: "echo", port: 82 },
  ];
  const spec = { clusterIP: CLUSTER_IP, selector: { app: "hook" }, ports: servicePorts };
  await tenant.create({ ...SERVICE, metadata: { namespace, name: "hook" }, spec });
  const serve = async (key: string, server): Promise<void> => {
    ports.set(key, await listen(server));
    onTestFinished(() => void server.close());
  };
  for (const name of ["a", "b"])
    await serve(
      `${name}:81`,
      createServer((caller) => caller.end(name)),
    );
  const ask = (path = socket) => connectThrough(path, `${CLUSTER_IP}:81`).then(text, ({ message }) => message);
  await expect.poll(ask, POLL).toContain(`"podferry rbac --cluster ${host.name} --egress"`);

  const rbac = await s.cli(
    "rbac",
    "-c",
    hostsCopy,
    "--cluster",
    host.name,
    "--egress",
    "--user",
    `podferry-${s.id}`,
    "--name",
    s.id,
  );
  await s.addRoles(
    host,
    parseAllDocuments(rbac.stdout).map((each) => each.toJS()),
  );
  await expect.poll(ask, POLL).toMatch(/^[ab]$/);
  expect([await ask(), await ask()].sort()).toEqual(["a", "b"]);

  await serve(
    "a:82",
    createServer((caller) => caller.pipe(caller)),
  );
  await serve(
    "b:82",
    createServer((caller) => caller.pipe(caller)),
  );
  const echoing = await connectThrough(socket, `${CLUSTER_IP}:82`);
  const sent = randomBytes(3_000_000);
  const received: Buffer[] = [];
  echoing.on("data", (chunk) => received.push(chunk)).write(sent);
  await until("all is echoed", () => Buffer.concat(received).equals(sent));
  echoing.destroy();
  await until("the hang-up reaches the host's kubelet", () => streams.size === 0);

  // Only one of the two pods listens, and each review takes a new connection.
  const identity = await authority.issue("CN=hook", [`hook.${namespace}.svc`]);
  const webhookServer = createHttpsServer(identity, async (incoming, outgoing) => {
    const { request, ...review } = await json(incoming);
    const response = { uid: request.uid, allowed: false, status: { message: "b says no" } };
    outgoing.writeHead(200, { "content-type": "application/json", connection: "close" });
    outgoing.end(JSON.stringify({ ...review, response }));
  });
  await serve("b:9443", webhookServer);
  const webhook = (name: string, resource: string, operation: string) => ({
    name,
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: { service: { namespace, name: "hook" }, caBundle: btoa(authority.cert) },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: [resource], operations: [operation] }],
  });
  await tenant.create({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "ValidatingWebhookConfiguration",
    metadata: { name: "hook" },
    webhooks: [webhook("maps.example.test", "configmaps", "CREATE"), webhook("pods.example.test", "pods", "DELETE")],
  });
  const review = () =>
    tenant.dryRun({ ...CONFIG_MAP, metadata: { namespace, name: "map" } }).catch(({ message }) => message);
  await until("the webhook is in force", async () => typeof (await review()) === "string");
  for (let count = 0; count < 3; count++) expect(await review()).toContain("b says no");

  const { stdout } = await s.cli("check", ...tenantFlags);
  expect(stdout).toContain(selector);
  expect(stdout).toContain(`the egress socket reaches the Service ${namespace}/hook:443`);
  expect(stdout.match(/the webhook \S+/g)).toEqual(["the webhook pods.example.test"]);

  writeTenantsCopy(join(workspace.folder, "missing", "egress.sock"));
  await tenantSite.says("egress.socket: there is no folder");
  const moved = join(workspace.folder, "moved.sock");
  writeTenantsCopy(moved);
  await until("the socket has moved", () => existsSync(moved) && !existsSync(socket));
  const direct = createServer((caller) => caller.end("a kubelet"));
  await serve("direct", direct);
  expect(await text(await connectThrough(moved, `127.0.0.1:${ports.get("direct")}`))).toBe("a kubelet");
});
