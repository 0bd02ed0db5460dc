import type { PodSpec, Volume } from "podferry/k8s";
import { type PodPolicy, REASON } from "podferry/policy";
import { expect, test } from "vitest";
import { parseToleration } from "../../shared/k8s/mod.ts";
import { onTheWire, type PodParts, sampleLink, samplePod } from "../../test/support/samples.ts";
import { hostPodFor } from "./host-pod.ts";
import { refuseHostStorage } from "./volumes.ts";

const made = (parts: PodParts, pods: Partial<PodPolicy> = {}) =>
  onTheWire(hostPodFor(samplePod(parts), sampleLink({ pods }), "real-1"));
const field = (name: string, fieldPath: string) => ({ name, valueFrom: { fieldRef: { fieldPath } } });
const PINNED = {
  requiredDuringSchedulingIgnoredDuringExecution: {
    nodeSelectorTerms: [{ matchFields: [{ key: "metadata.name", operator: "In", values: ["real-1"] }] }],
  },
};

test("drops what the tenant has decided, keeps what it does not know, and pins the pod", () => {
  const decided: Partial<PodSpec> = {
    nodeSelector: { disk: "ssd" },
    affinity: { podAntiAffinity: {} },
    topologySpreadConstraints: [],
    schedulerName: "mine",
    priority: 7,
    priorityClassName: "high",
    preemptionPolicy: "Never",
    overhead: { cpu: "1" },
    serviceAccountName: "operator",
    serviceAccount: "operator",
    automountServiceAccountToken: true,
  };
  Object.assign(decided, { schedulingGroup: { podGroupName: "gang" } });
  const newer = { fieldOfTheFuture: 1 };
  const tolerations = [parseToleration("own"), parseToleration("both")];
  const { spec } = made(
    { spec: { ...decided, ...newer, tolerations } },
    { tolerations: [parseToleration("both"), parseToleration("links")] },
  );
  expect(spec).toEqual({
    ...newer,
    restartPolicy: "Always",
    containers: [expect.objectContaining({ name: "app", image: "app:1" })],
    automountServiceAccountToken: false,
    tolerations: ["own", "both", "links"].map(parseToleration),
    affinity: { nodeAffinity: PINNED },
  });
});

test("direct placement sets the node's name", () => {
  const { nodeName, affinity } = made({}, { placement: "direct" }).spec;
  expect([nodeName, affinity]).toEqual(["real-1", undefined]);
});

test("a tenant sets no mark of podferry's or a kubelet's, no owner and no finalizer", () => {
  const metadata = {
    labels: { app: "web", "podferry.dev/tenant": "other", "podferry.dev/tenant-uid": "other" },
    annotations: { note: "kept", "podferry.dev/written": "{}", "kubernetes.io/config.mirror": "x" },
    finalizers: ["example.test/hold"],
    ownerReferences: [{ apiVersion: "apps/v1", kind: "ReplicaSet", name: "web", uid: "1" }],
  };
  expect(made({ metadata }).metadata).toEqual({
    namespace: "shop",
    name: "web",
    labels: { app: "web", "podferry.dev/tenant-uid": "tenant-uid" },
    annotations: { note: "kept" },
  });
});

const SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict";

test.each<[string, boolean, string | undefined, string[], string | undefined]>([
  ["a pod that nothing replaces", false, undefined, [], undefined],
  ["a controller's pod", true, undefined, [], "true"],
  ["one that says otherwise", true, "false", [], "false"],
  ["one that says otherwise to a host that drops it", true, "false", [SAFE_TO_EVICT], "true"],
])("safe-to-evict on %s", (_, controller, own, dropMarks, expected) => {
  const ownerReferences = [{ apiVersion: "apps/v1", kind: "ReplicaSet", name: "web", uid: "1", controller }];
  const metadata = { ownerReferences, annotations: own ? { [SAFE_TO_EVICT]: own } : undefined };
  expect(made({ metadata }, { dropMarks }).metadata.annotations?.[SAFE_TO_EVICT]).toBe(expected);
});

test("dropped marks come only from the link's patch, and the downward API still gives the tenant's", () => {
  const marks = { "iam.test/role": "admin", "iam.test/zone": "tenant's", app: "web" };
  const items = [{ path: "role", fieldRef: { fieldPath: "metadata.annotations['iam.test/role']" } }];
  const env = [field("ZONE", "metadata.labels['iam.test/zone']"), field("APP", "metadata.labels['app']")];
  const { metadata, spec } = made(
    {
      metadata: { labels: marks, annotations: marks },
      spec: { containers: [{ name: "app", env }], volumes: [{ name: "v", downwardAPI: { items } }] },
    },
    { dropMarks: ["iam.test/*"], patch: { metadata: { labels: { "iam.test/zone": "link's" } } } },
  );
  expect(metadata.labels).toEqual({ app: "web", "iam.test/zone": "link's", "podferry.dev/tenant-uid": "tenant-uid" });
  expect(Object.keys(metadata.annotations ?? {}).filter((key) => !key.startsWith("podferry.dev/"))).toEqual(["app"]);
  const holders = [
    ...(spec.containers[0]?.env?.flatMap(({ valueFrom }) => valueFrom ?? []) ?? []),
    ...(spec.volumes?.[0]?.downwardAPI?.items ?? []),
  ];
  const resolved = holders.map(({ fieldRef }) => {
    const [map = "", key = ""] = fieldRef?.fieldPath.split("'") ?? [];
    return (map.includes("labels") ? metadata.labels : metadata.annotations)?.[key];
  });
  expect(resolved).toEqual(["tenant's", "web", "admin"]);
});

test("the link's patch comes last, and neither moves the pod nor changes whose it is", () => {
  const patch = {
    metadata: { name: "other", namespace: "other", labels: { "podferry.dev/tenant-uid": "other" } },
    spec: { nodeName: "other", affinity: { nodeAffinity: {} }, priorityClassName: "guest" },
  };
  expect(made({}, { patch })).toMatchObject({
    metadata: { namespace: "shop", name: "web", labels: { "podferry.dev/tenant-uid": "tenant-uid" } },
    spec: { priorityClassName: "guest", affinity: { nodeAffinity: PINNED } },
  });
  expect(made({}, { patch }).spec.nodeName).toBeUndefined();
  expect(() => made({}, { patch: { spec: { tolerations: "all" } } })).toThrow(/pods\.patch .*tolerations/);
});

test("variables tell of the tenant, unless the container sets its own", () => {
  const env = [
    { name: "KUBERNETES_SERVICE_PORT", value: "own" },
    field("SPACE", "metadata.namespace"),
    field("UID", "metadata.uid"),
    field("NODE", "spec.nodeName"),
    field("ACCOUNT", "spec.serviceAccountName"),
    field("IP", "status.podIP"),
  ];
  const { spec } = made({ spec: { serviceAccountName: "cart", initContainers: [{ name: "init", env }] } });
  const values = spec.initContainers?.[0]?.env?.map(({ name, value, valueFrom }) => [name, value ?? valueFrom]);
  expect(Object.fromEntries(values ?? [])).toMatchObject({
    KUBERNETES_SERVICE_HOST: "dev.example",
    KUBERNETES_SERVICE_PORT: "own",
    KUBERNETES_PORT: "tcp://dev.example:6443",
    SPACE: "shop",
    UID: "tenant-uid",
    NODE: "n1",
    ACCOUNT: "cart",
    IP: { fieldRef: { fieldPath: "status.podIP" } },
  });
});

test.each([
  ["https://[fd00::1]", "fd00::1"],
  ["https://192.0.2.1:443", "192.0.2.1"],
  ["https://192.0.2.1:6443", undefined],
  ["https://dev.example", undefined],
])("with the API at %s, kubernetes.default is %s", (apiServer, ip) => {
  expect(hostPodFor(samplePod(), { ...sampleLink(), apiServer }, "n1").spec.hostAliases?.[0]?.ip).toBe(ip);
});

test("the service account's volume holds the tenant's token, authority and namespace", () => {
  const sources = [
    { serviceAccountToken: { path: "token" } },
    { configMap: { name: "kube-root-ca.crt" } },
    { downwardAPI: { items: [{ path: "namespace", fieldRef: { fieldPath: "metadata.namespace" } }] } },
  ];
  const fieldRef = { fieldPath: "metadata.labels['podferry.dev/tenant-namespace']" };
  expect(made({ spec: { volumes: [{ name: "api", projected: { sources } }] } }).spec.volumes?.[0]?.projected).toEqual({
    sources: [
      { secret: { name: "podferry-token-tenant-uid", items: [{ key: "api.0", path: "token" }] } },
      { configMap: { name: "podferry-root-ca.crt" } },
      { downwardAPI: { items: [{ path: "namespace", fieldRef }] } },
    ],
  });
});

test("a file of all annotations is laid out as a kubelet would", () => {
  const volumes = [
    { name: "info", downwardAPI: { items: [{ path: "a", fieldRef: { fieldPath: "metadata.annotations" } }] } },
  ];
  const annotations = { b: 'say "é"\\\n', a: "\x00\x07\x7f\u00a0😀" };
  expect(
    made({ metadata: { annotations }, spec: { volumes } }).metadata.annotations?.["podferry.dev/annotations"],
  ).toBe('a="\\x00\\a\\x7f\\u00a0😀"\nb="say \\"é\\"\\\\\\n"');
});

test.each<[object, Partial<PodPolicy>, RegExp?]>([
  [{ emptyDir: {} }, {}],
  [{ image: {} }, {}],
  [{ projected: { sources: [{ serviceAccountToken: {} }] } }, {}],
  [{ hostPath: {} }, { security: "privileged" }],
  [{ nfs: {} }, { volumes: ["nfs"] }],
  [{ hostPath: {} }, {}, /data is of type hostPath.*pods\.security/],
  [{ persistentVolumeClaim: {} }, { security: "privileged" }, /persistentVolumeClaim.*pods\.volumes/],
  [{ typeOfTheFuture: {} }, { volumes: ["nfs"] }, /typeOfTheFuture/],
  [{ projected: { sources: [{ podCertificate: {} }] } }, {}, /data projects a podCertificate/],
])("the volume %j under %j", (source, pods, refusal = undefined) => {
  const check = () =>
    refuseHostStorage({ containers: [], volumes: [{ name: "data", ...source } as Volume] }, sampleLink({ pods }));
  if (refusal) expect(check).toThrow(refusal);
  else expect(check).not.toThrow();
});

test("a resource claim is refused by name", () => {
  expect(() => refuseHostStorage({ containers: [], resourceClaims: [{ name: "gpu" }] }, sampleLink())).toThrow(
    expect.objectContaining({ reason: REASON.claimNotAllowed, message: expect.stringContaining("gpu") }),
  );
});

test.each([
  ["DaemonSet", "true"],
  ["ReplicaSet", undefined],
])("cluster-autoscaler is told whether a %s's pod needs another node", (kind, mark) => {
  const ownerReferences = [{ apiVersion: "apps/v1", kind, name: "app", uid: "1", controller: true }];
  const { metadata } = hostPodFor(samplePod({ metadata: { ownerReferences } }), sampleLink(), "n1");
  expect(metadata.annotations?.["cluster-autoscaler.kubernetes.io/daemonset-pod"]).toBe(mark);
});
