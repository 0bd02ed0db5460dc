import { expect } from "vitest";
import { CONFIG_MAP, DEPLOYMENT, ENDPOINT_SLICE, POD, SERVICE, type Service } from "../../shared/k8s/mod.ts";
import { hostNamespace, systemNamespace } from "../../shared/policy/mod.ts";
import { ANNOTATION } from "../../shared/protocol/mod.ts";
import { isReady, QUICK_RECOVERY, type Scene, test, until, useTimers } from "../support/mod.ts";
import { OUTSIDE, startDns, startHostDns } from "./coredns.ts";

useTimers(QUICK_RECOVERY);

const ports = [{ name: "http", port: 80 }];
const service = (namespace: string, name: string, spec: Service["spec"] = { ports }): Service => ({
  ...SERVICE,
  metadata: { namespace, name },
  spec,
});

/** The link covers only the scene's namespaces, since the tenant's cluster is shared with other tests. */
function configure(s: Scene, dns: object, tenant: object = {}, host: object = {}): string {
  const clusters = {
    [s.tenant.name]: { kubeconfig: s.tenant.kubeconfig, ...tenant },
    [s.host.name]: { kubeconfig: s.host.kubeconfig, ...host },
  };
  const namespaces = `kubernetes.io/metadata.name in (${s.id}, ${s.id}-later)`;
  return s.writeConfig({ link: { dns, pods: { namespaces } }, config: { clusters } });
}

test("a name means what it does at home, and never a Service of the host's", async ({ scene }) => {
  const s = await scene();
  const { tenant, host, id } = s;
  const system = systemNamespace(tenant.name);
  const home = hostNamespace(tenant.name, id);
  configure(
    s,
    { replicas: 1, hostServices: { "registry.infra": `registry.${id}` } },
    { domain: "dev.test", apiServer: "https://192.0.2.10:6443" },
    { domain: "east.test" },
  );
  await s.addNamespace({ on: host });
  const [registry] = await Promise.all(["registry", "web", "ledger"].map((name) => host.create(service(id, name))));
  await tenant.create(service(id, "web"));
  await tenant.create(service(id, "db", { clusterIP: "None", selector: { app: "db" }, ports }));
  await tenant.create(service(id, "store", { type: "ExternalName", externalName: `web.${id}.svc.dev.test` }));
  await tenant.create(service(id, "api", { type: "ExternalName", externalName: "kubernetes.default.svc.dev.test" }));
  await s.granted();
  s.up();
  const [db, hostDns] = await Promise.all([
    s.launch("db-0", { hostname: "db-0", subdomain: "db" }, { labels: { app: "db" } }),
    startHostDns(s, "east.test"),
  ]);
  const corefile = async () => (await host.get(CONFIG_MAP, { namespace: system, name: "dns" }))?.data?.Corefile ?? "";
  const dns = await startDns(s, await corefile(), hostDns.address);
  const addressOf = (namespace: string, name: string) =>
    until(`${name} is copied`, async () => (await host.get(SERVICE, { namespace, name }))?.spec.clusterIP);
  const gives = (name: string, address: string | undefined) =>
    until(`${name} gives ${address}`, async () => String(await dns.ask(name)) === address);

  const [web, api] = [await addressOf(home, "web"), await addressOf(system, "kubernetes")];
  const podIp = db.status?.podIP ?? "";
  for (const name of [
    `web.${id}.svc.dev.test`,
    `WEB.${id}.svc.Dev.Test`,
    `store.${id}.svc.dev.test`,
    `web.${home}.svc.east.test`,
  ])
    await gives(name, web);
  for (const name of [`db.${id}.svc`, `db-0.db.${id}.svc`, `${podIp.replaceAll(".", "-")}.${id}.pod`])
    await gives(`${name}.dev.test`, podIp);
  for (const name of ["kubernetes.default", `api.${id}`]) await gives(`${name}.svc.dev.test`, api);
  await gives("registry.infra.svc.dev.test", registry?.spec.clusterIP);
  await gives(OUTSIDE.name, OUTSIDE.address);
  const [record] = (await dns.ask(`_http._tcp.db.${id}.svc.dev.test`, "SRV")) as { name: string }[];
  await gives(record?.name ?? "", podIp);
  expect(await dns.ask(`web.${id}.svc.dev.test`, "AAAA")).toBe("ENODATA");
  const hostsOwn = [
    `ledger.${id}.svc.dev.test`,
    `web.${id}.svc.east.test`,
    "kubernetes.default.svc.east.test",
    "web.any.svc.east.test",
    `dns.${system}.svc.east.test`,
    "east.test",
  ];
  for (const name of hostsOwn) expect([name, await dns.ask(name)]).toEqual([name, "ENOTFOUND"]);
  const slice = await until("the API has an endpoint", () =>
    host.get(ENDPOINT_SLICE, { namespace: system, name: "kubernetes-ipv4" }),
  );
  expect(slice).toMatchObject({ endpoints: [{ addresses: ["192.0.2.10"] }], ports: [{ port: 6443 }] });

  const dnsPod = () =>
    until("a DNS pod is Ready", async () => (await host.list(POD, { namespace: system })).find(isReady));
  const version = (await dnsPod()).metadata.annotations?.[ANNOTATION.corefile];
  const later = await s.addNamespace({ suffix: "later" });
  await tenant.create(service(later, "web"));
  await until(
    "the pod is told of a new Corefile",
    async () =>
      (await dnsPod()).metadata.annotations?.[ANNOTATION.corefile] !== version && (await corefile()).includes(later),
  );
  dns.load(await corefile());
  await gives(`web.${later}.svc.dev.test`, await addressOf(hostNamespace(tenant.name, later), "web"));
});

test("the DNS keeps its address, is put right, and is not written to by a restart", async ({ scene }) => {
  const s = await scene();
  const { host } = s;
  const name = { namespace: systemNamespace(s.tenant.name), name: "dns" };
  configure(s, { replicas: 1 });
  await s.granted();
  const first = s.up();
  const { spec } = (await s.hostPodOf(await s.launch("app"))) ?? {};
  const before = await until("the Service is there", () => host.get(SERVICE, name));
  expect([spec?.dnsPolicy, spec?.dnsConfig?.nameservers]).toEqual(["None", [before.spec.clusterIP]]);

  const configMap = await until("the Corefile is there", () => host.get(CONFIG_MAP, name));
  await host.patch(configMap, { data: { Corefile: "" } });
  await until(
    "an edit is undone",
    async () => (await host.get(CONFIG_MAP, name))?.data?.Corefile === configMap.data?.Corefile,
  );
  const written = async () => [
    (await host.get(CONFIG_MAP, name))?.metadata.resourceVersion,
    (await host.get(DEPLOYMENT, name))?.metadata.generation,
  ];
  const versions = await written();
  await first.stop();
  await host.delete(before);
  await s.nats.restart();
  s.up();
  const again = await until("the Service is made again", () => host.get(SERVICE, name));
  expect(again.spec.clusterIP).toBe(before.spec.clusterIP);
  await s.launch("second");
  expect(await written()).toEqual(versions);
});
