import { INGRESS, INGRESS_CLASS, type Ingress, SECRET, type Secret } from "../../shared/k8s/mod.ts";
import { LABEL } from "../../shared/protocol/mod.ts";
import { allStreams } from "../support/all-streams.ts";
import { identityFor, sampleIngress, sampleService, tlsData, tlsSecret } from "../support/expose-samples.ts";
import { QUICK_RECOVERY, type SceneCluster, test, until, useTimers } from "../support/mod.ts";
import { onHost } from "../sync/kinds.ts";
import { eventOn, statusOf } from "../sync/reports.ts";

useTimers(QUICK_RECOVERY);

test("with two sites, the host serves an Ingress and its certificate only while they pass", async ({
  scene,
  expect,
}) => {
  const s = await scene();
  const { tenant, host, namespace } = s;
  const pods = { namespaces: `kubernetes.io/metadata.name=${namespace}` };
  const configure = (own: SceneCluster, expose: unknown): string => {
    const clusters = { [tenant.name]: {}, [host.name]: {}, [own.name]: { kubeconfig: own.kubeconfig } };
    return s.writeConfig({ link: { expose, pods }, config: { clusters } }, `${own.name}.yaml`);
  };
  const offer = { ingressClass: "traefik", hostnames: ["*.dev.example", "lent.example"] };
  const tenantConfig = configure(tenant, true);
  const hostConfig = configure(host, offer);
  await s.granted();
  const sites = [
    s.up("--config", tenantConfig, "--cluster", tenant.name),
    s.up("--config", hostConfig, "--cluster", host.name),
  ];
  const submit = (name: string, hostname: string, more = {}): Promise<Ingress> =>
    tenant.create(sampleIngress({ namespace, name }, hostname, { ingressClassName: host.name, ...more }));
  const copyOf = (name: string): Promise<Ingress | undefined> => host.get(INGRESS, onHost(s, name));
  const servedFor = async (name: string): Promise<Secret | undefined> => {
    const secretName = (await copyOf(name))?.spec?.tls?.[0]?.secretName;
    return secretName ? host.get(SECRET, onHost(s, secretName)) : undefined;
  };
  const certificates = (): Promise<Secret[]> =>
    host.list(SECRET, { namespace: onHost(s, "").namespace, labelSelector: LABEL.certificateOf });

  // The Secret comes later, and two Ingresses and a pod name it.
  const tls = [{ secretName: "shared" }];
  const [shop, blog, lent, external, squatted] = await Promise.all([
    submit("shop", "shop.dev.example", { tls }),
    submit("blog", "blog.dev.example", { tls }),
    submit("lent", "lent.example"),
    submit("external", "external.dev.example", { to: "turning" }),
    submit("squatted", "squatted.dev.example", { to: "absent" }),
  ]);
  const turning = await tenant.create(sampleService({ namespace, name: "turning" }));
  await until("the tenant has the class", () => tenant.get(INGRESS_CLASS, { name: host.name }));
  await eventOn(s, shop, "CertificateMissing");
  const good = await identityFor("shop.dev.example", "*.dev.example");
  const secret = await tenant.create(tlsSecret({ namespace, name: "shared" }, good));
  await s.launch("web", { containers: [{ name: "app", image: "app", envFrom: [{ secretRef: { name: "shared" } }] }] });
  expect((await until("shop is served", () => servedFor("shop"))).data).toEqual(tlsData(good));
  await until("blog is served", () => servedFor("blog"));
  await tenant.delete(blog);
  await until("only blog's certificate goes", async () => (await certificates()).length === 1);
  expect(await allStreams(s)).not.toContain(btoa(good.key));

  // A new address shows that the emptied bus has filled again.
  const uids = async (): Promise<unknown[]> =>
    [await copyOf("shop"), await servedFor("shop")].map((each) => each?.metadata.uid);
  const before = await uids();
  await s.nats.wipe();
  const loadBalancer = { ingress: [{ ip: "192.0.2.60" }] };
  const addressOf = async (name: string): Promise<string | undefined> =>
    (await tenant.get(INGRESS, { namespace, name }))?.status?.loadBalancer?.ingress?.[0]?.ip;
  for (const name of ["shop", "external"]) {
    await host.patch(
      { ...INGRESS, metadata: onHost(s, name) },
      { status: { loadBalancer } },
      { subresource: "status" },
    );
    await until(`${name} has its address`, () => addressOf(name));
  }
  expect(await statusOf(s, "--config", tenantConfig, "--cluster", tenant.name)).toMatchObject({ syncProblems: [] });
  expect(await uids()).toEqual(before);

  await tenant.patch(secret, { data: tlsData(await identityFor("shop.dev.example", "shop.vip.example")) });
  await tenant.patch(turning, { spec: { type: "ExternalName", externalName: "db.example" } });
  await host.create(sampleService(onHost(s, "absent")));
  expect(await eventOn(s, shop, "CertificateRefused")).toContain("shop.vip.example");
  expect(await eventOn(s, external, "BackendRefused")).toContain("ExternalName");
  expect(await eventOn(s, squatted, "BackendRefused")).toContain("podferry did not make");
  expect((await copyOf("shop"))?.spec?.tls).toEqual([{ hosts: ["shop.dev.example"] }]);
  expect([await certificates(), await copyOf("external"), await copyOf("squatted")]).toEqual([
    [],
    undefined,
    undefined,
  ]);
  await until("a refused Ingress has no address", async () => !(await addressOf("external")));

  expect(await copyOf("lent")).toBeDefined();
  configure(host, { ...offer, hostnames: ["*.dev.example"] });
  await eventOn(s, lent, "HostnameRefused");
  expect(await copyOf("lent")).toBeUndefined();

  // A tenant's site that runs no ingress-copy does not end the host's checks, and one with no `expose` is served nothing.
  const late = await tenant.create(sampleService({ namespace, name: "late" }));
  await tenant.create(tlsSecret({ namespace, name: "late" }, good));
  await submit("late", "late.dev.example", { to: "late", tls: [{ secretName: "late" }] });
  await until("late is served", () => servedFor("late"));
  configure(tenant, { loadBalancers: 1 });
  await until("the host has heard", async () => {
    const { syncProblems } = await statusOf(s, "--config", hostConfig, "--cluster", host.name);
    return syncProblems.some(({ sync }) => sync === "expose.ingressClass");
  });
  await tenant.patch(late, { spec: { type: "ExternalName", externalName: "db.example" } });
  await until("late is removed", async () => !(await copyOf("late")) && (await certificates()).length === 0);
  expect(await copyOf("shop")).toBeDefined();
  configure(tenant, undefined);
  await until("shop is removed", async () => !(await copyOf("shop")));
  configure(tenant, true);
  await until("shop is back", () => copyOf("shop"));

  await Promise.all(sites.map((site) => site.stop("SIGTERM")));
  expect(sites.map((site) => site.output()).join()).not.toMatch(/forbidden/i);
  const link = `${tenant.name}:${host.name}`;
  expect((await s.cli("down", "--link", link, "--yes", "--config", tenantConfig, "--cluster", tenant.name)).code).toBe(
    0,
  );
  expect(await tenant.get(INGRESS_CLASS, { name: host.name })).toBeUndefined();
});
