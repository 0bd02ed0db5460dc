// Names and traffic, with the host's real kube-proxy, CoreDNS and Traefik, and the tenant's DNS in a real pod.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import { parseDocument } from "yaml";
import { createAuthority } from "../../infra/lab/authority.ts";
import { NODE_ADDRESS, TENANT_GID } from "../../infra/lab/mod.ts";
import { SECRET } from "../../shared/k8s/mod.ts";
import { hostNamespace, systemNamespace } from "../../shared/policy/mod.ts";
import { until } from "../support/until.ts";
import { loadDebianImage } from "./debian-image.ts";
import {
  asker,
  externalName,
  GLIBC_IMAGE,
  ingress,
  namespace,
  server,
  service,
  statefulSet,
} from "./network-objects.ts";
import { labProcesses, Terminal } from "./terminal.ts";

const lab = inject("realLab");
const tenant = new Terminal("tenant");
const host = new Terminal("host");
const SHOP_ON_HOST = hostNamespace("tenant", "shop");
const STORE = "the tenant's store\n";
const CURL = "curl --silent --show-error --noproxy '*' --max-time 10";

/** A pod to ask from. The forwarded one is entered through the host, so that no question needs podferry. */
const FORWARDED = `kubectl exec --namespace ${SHOP_ON_HOST} asker`;
const NATIVE = "kubectl exec --namespace shop asker";

/** The addresses that glibc's getaddrinfo gives for a name. */
async function addressesOf(name: string, from = FORWARDED): Promise<string[]> {
  // Status 2 means that the name was not found.
  const answer = await host.read(`${from} -c glibc -- busybox sh -c 'getent ahosts ${name} || [ $? = 2 ]'`);
  return [...new Set(answer.match(/^\S+/gm))].sort();
}

function pageAt(target: string, from = FORWARDED): Promise<string> {
  return host.read(`${from} -c main -- timeout 10 wget -qO- http://${target}/`);
}

async function lookUp(type: string, name: string): Promise<string> {
  return (await host.run(`${FORWARDED} -c main -- nslookup -type=${type} ${name}`)).stdout;
}

function clusterIp(terminal: Terminal, namespace: string, name: string): Promise<string> {
  return terminal.read(`kubectl get service --namespace ${namespace} ${name} -o jsonpath={.spec.clusterIP}`);
}

function podIp(name: string): Promise<string> {
  return tenant.read(`kubectl get pod --namespace shop ${name} -o jsonpath={.status.podIP}`);
}

beforeAll(async () => {
  await loadDebianImage(join(tenant.workspace.folder, "image"), GLIBC_IMAGE, ["libc-bin", "busybox-static"]);
  for (const terminal of [tenant, host]) {
    await terminal.apply(namespace("shop"));
    await terminal.read("kubectl wait --for=create --namespace shop serviceaccount/default");
  }
  // The host has a `shop` of its own, with a Service of the same name as the tenant's, and one more.
  await host.apply(
    ...server("shop", "store", "the host's store"),
    ...server("shop", "vault", "the host's vault"),
    asker("shop"),
  );
  await tenant.apply(
    ...server("shop", "store", STORE.trim()),
    ...statefulSet("shop", "peers"),
    externalName("shop", "alias", "store.shop.svc.cluster.local"),
    externalName("shop", "to-vault", "vault.shop.svc.cluster.local"),
    asker("shop"),
  );
  await tenant.read("kubectl rollout status --namespace shop statefulset/peers --timeout=120s");
  for (const terminal of [tenant, host]) await terminal.ready("--namespace shop", "--all");
  await until("the store answers", () => pageAt("store"), 60_000);
});

afterAll(async () => {
  for (const terminal of [tenant, host]) {
    await terminal.read("kubectl delete namespace shop --wait=false");
    await terminal.workspace.close();
  }
});

describe("in a forwarded pod", () => {
  test.for([
    "store",
    "store.shop",
    "store.shop.svc",
    "store.shop.svc.cluster.local",
    "store.shop.svc.cluster.local.",
    `store.${SHOP_ON_HOST}.svc.cluster.local`,
    "alias",
    "alias.shop.svc.cluster.local",
  ])("%s is the tenant's Service", async (name) => {
    expect(await addressesOf(name)).toEqual([await clusterIp(host, SHOP_ON_HOST, "store")]);
    expect(await pageAt(name)).toBe(STORE);
  });

  test("a Service of another namespace answers", async () => {
    expect(await pageAt("web.default")).toMatch(/^Hello from web-/);
  });

  test("a headless Service's name gives its pods", async () => {
    const pods = [await podIp("peers-0"), await podIp("peers-1")].sort();
    await expect.poll(() => addressesOf("peers.shop.svc.cluster.local")).toEqual(pods);
  });

  test.for([
    ["peers-0.peers", "peers-0"],
    ["peers-1.peers.shop.svc.cluster.local", "peers-1"],
  ] as const)("%s is that pod of the StatefulSet", async ([name, pod]) => {
    await expect.poll(() => addressesOf(name)).toEqual([await podIp(pod)]);
    expect(await pageAt(`${name}:8080`)).toBe(`${pod}\n`);
  });

  test.for([
    ["store", [STORE]],
    ["peers", ["peers-0\n", "peers-1\n"]],
  ] as const)("the SRV records of %s lead to its servers", async ([name, pages]) => {
    const answer = await lookUp("srv", `_http._tcp.${name}.shop.svc.cluster.local`);
    const records = [...answer.matchAll(/service = \d+ \d+ (\d+) (\S+)/g)];
    const answered = await Promise.all(records.map(([, port, target]) => pageAt(`${target}:${port}`)));
    expect(answered.sort()).toEqual(pages);
  });

  test("a pod's name gives its address", async () => {
    const address = await podIp("store");
    expect(await addressesOf(`${address.replaceAll(".", "-")}.shop.pod.cluster.local`)).toEqual([address]);
  });

  test("kubernetes.default leads to the tenant's API, in the DNS itself", async () => {
    // The hosts file has this name too, so the address is taken from the DNS's own answer.
    const answer = await lookUp("a", "kubernetes.default.svc.cluster.local");
    const address = /^Name:.*\nAddress: (\S+)/m.exec(answer)?.[1];
    const token = "$(cat /var/run/secrets/kubernetes.io/serviceaccount/token)";
    const headers = `--header "Authorization: Bearer ${token}" --header "Content-Type: application/json"`;
    for (const target of [address, "kubernetes.default"]) {
      const url = `https://${target}/apis/authentication.k8s.io/v1/selfsubjectreviews`;
      const review = await host.read(`${FORWARDED} -c main -- sh -c 'wget -qO- ${headers} --post-data {} ${url}'`);
      expect(JSON.parse(review).status.userInfo.username).toBe("system:serviceaccount:shop:default");
    }
  });

  test("the host's own Services have no name", async () => {
    await host.apply(namespace("private"), service("private", "ledger"));
    expect(await pageAt("store.shop.svc.cluster.local", NATIVE)).toBe("the host's store\n");
    for (const name of ["vault.shop.svc.cluster.local", "ledger.private.svc.cluster.local"]) {
      await expect.poll(() => addressesOf(name, NATIVE)).toHaveLength(1);
      expect(await addressesOf(name)).toEqual([]);
      expect(await lookUp("a", name)).toContain("NXDOMAIN");
    }
    expect(await addressesOf("to-vault")).toEqual([]);
  });

  test("the tenant's own cluster IP works", async () => {
    const own = await clusterIp(tenant, "shop", "store");
    expect(own).not.toBe(await clusterIp(host, SHOP_ON_HOST, "store"));
    expect(await pageAt(own)).toBe(STORE);
  });
});

/** Makes a namespace with a Service, and returns how long that Service's name took to resolve. */
async function secondsUntilNamed(name: string): Promise<number> {
  const fullName = `fresh.${name}.svc.cluster.local`;
  const start = performance.now();
  await tenant.apply(namespace(name), service(name, "fresh"));
  await until(`${fullName} resolves`, async () => (await addressesOf(fullName)).length > 0, 90_000);
  return (performance.now() - start) / 1000;
}

test("a new namespace's names resolve within 10 s, also if the DNS is still reloading for the one before", async () => {
  const log = host.start(`kubectl logs --follow --namespace ${systemNamespace("tenant")} deployment/dns`);
  const alone = await secondsUntilNamed("alone");
  await log.says("CoreDNS-");
  const reloads = (): number => log.output().match(/Reloading$/gm)?.length ?? 0;
  const before = reloads();
  const afterReloadBegins = until("the next reload begins", () => reloads() > before, 90_000);
  const overlapping = await Promise.all([
    secondsUntilNamed("earlier"),
    afterReloadBegins.then(() => secondsUntilNamed("later")),
  ]);
  const seconds = [alone, ...overlapping];
  console.log(`New namespaces' names resolved after ${seconds.map((each) => `${each.toFixed(1)} s`).join(", ")}`);
  expect(Math.max(...seconds)).toBeLessThan(10);
});

test("names resolve while podferry is stopped, also from a new DNS pod", async () => {
  const { podferry } = await labProcesses();
  process.kill(podferry, "SIGSTOP");
  onTestFinished(() => void process.kill(podferry, "SIGCONT"));
  expect(await pageAt("store.shop.svc.cluster.local")).toBe(STORE);
  const deleted = await host.read(`kubectl delete pods --all --namespace ${systemNamespace("tenant")}`);
  expect(deleted).toMatch(/^pod "dns-/);
  await expect.poll(() => pageAt("store.shop.svc.cluster.local")).toBe(STORE);
});

test("the tenant's API server and podferry cannot dial a pod, so only the relay can carry a request there", async () => {
  const processes = await tenant.read(`ps -A -ww -o gid=,args= | grep "^ *${TENANT_GID} "`);
  expect(processes).toContain("--etcd-prefix=/tenant");
  expect(processes).toContain(`up --config ${lab.config}`);
  for (const target of [`${await podIp("store")}:8080`, await clusterIp(tenant, "shop", "store")]) {
    expect(await tenant.read(`${CURL} http://${target}/`)).toBe(STORE);
    const { stderr } = await tenant.run(`setpriv --regid ${TENANT_GID} --keep-groups ${CURL} http://${target}/`);
    expect(stderr).toContain("Failed to connect");
  }
});

describe("from outside", () => {
  test("the command that the lab prints reaches the example, which finds its database", async () => {
    const { stdout } = await tenant.workspace.run("sh", ["-c", lab.fetchCommand]).exited;
    expect(stdout).toMatch(/^Hello from web-\S+\ndb\.default\.svc\.cluster\.local says: Started on /);
  });

  test("an Ingress answers at the address in its status", async () => {
    await tenant.apply(ingress("shop", "plain", "store.lab.test"));
    const status = "kubectl get ingress --namespace shop plain -o jsonpath={.status.loadBalancer.ingress[0].ip}";
    await expect.poll(() => tenant.read(status)).toBe(NODE_ADDRESS);
    await expect.poll(() => tenant.read(`${CURL} --header 'Host: store.lab.test' http://${NODE_ADDRESS}/`)).toBe(STORE);
  });

  test("an Ingress is served with the tenant's certificate", async () => {
    const hostname = "secure.lab.test";
    const authority = await createAuthority("shop");
    const { cert, key } = await authority.issue(`CN=${hostname}`, [hostname]);
    const data = { "tls.crt": btoa(cert), "tls.key": btoa(key) };
    await tenant.apply(
      { ...SECRET, metadata: { namespace: "shop", name: "secure" }, type: "kubernetes.io/tls", data },
      ingress("shop", "secure", hostname, "secure"),
    );
    const trust = `--cacert ${tenant.workspace.write("shop.crt", authority.cert)}`;
    const fetch = `${CURL} ${trust} --resolve ${hostname}:443:${NODE_ADDRESS} https://${hostname}/`;
    await expect.poll(() => tenant.read(fetch)).toBe(STORE);
  });

  test("a granted node port keeps its number, and no other is opened", async () => {
    const onPort = (name: string, nodePort: number): object =>
      service("shop", name, { type: "NodePort", selector: { app: "store" }, ports: [{ port: 8080, nodePort }] });
    await tenant.apply(onPort("ungranted", 30020), onPort("granted", 30010));
    await expect.poll(() => tenant.read(`${CURL} http://${NODE_ADDRESS}:30010/`)).toBe(STORE);
    await expect.poll(() => pageAt("ungranted:8080")).toBe(STORE);
    expect((await tenant.run(`${CURL} http://${NODE_ADDRESS}:30020/`)).stderr).toContain("Failed to connect");
  });
});

test("a host's Service gets a name once its owner shows it", async () => {
  const name = "vault.shared.svc.cluster.local";
  expect(await addressesOf(name)).toEqual([]);
  const config = parseDocument(readFileSync(lab.config, "utf8"));
  config.setIn(["links", 0, "dns", "hostServices"], { "vault.shared": "vault.shop" });
  writeFileSync(lab.config, config.toString());
  await expect.poll(() => addressesOf(name)).toEqual([await clusterIp(host, "shop", "vault")]);
  expect(await pageAt("vault.shared")).toBe("the host's vault\n");
  expect(await addressesOf("vault.shop")).toEqual([]);
});
