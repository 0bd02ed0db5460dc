// What a link with `dns` keeps in its system namespace.
import { CONFIG_MAP, type ConfigMap, LABEL, type Link, SERVICE, type Service, SYSTEM_NAMESPACE } from "podferry";
import { type Container, DEPLOYMENT, type Deployment, type Labels, type Metadata, type PodSpec } from "podferry/k8s";
import { CONTROL_PLANE_LABELS } from "podferry/policy";
import { HEALTH_PORT, READY_PORT } from "./corefile.ts";

export const DNS_NAME = "dns";
export const DNS_LABELS: Labels = { [LABEL.component]: DNS_NAME };

const METADATA: Metadata = { namespace: SYSTEM_NAMESPACE, name: DNS_NAME, labels: DNS_LABELS };
const FOLDER = "/etc/coredns";
const PORT = 53;
const PROTOCOLS = [
  { name: "dns", protocol: "UDP" },
  { name: "dns-tcp", protocol: "TCP" },
];
/** The user of CoreDNS's own image. */
const NON_ROOT = 65532;

export function dnsConfigMap(corefile: string): ConfigMap {
  return { ...CONFIG_MAP, metadata: METADATA, data: { Corefile: corefile } };
}

export function dnsService(): Service {
  const ports = PROTOCOLS.map((each) => ({ ...each, port: PORT, targetPort: PORT }));
  return { ...SERVICE, metadata: METADATA, spec: { selector: DNS_LABELS, ports } };
}

export function dnsDeployment(link: Link, lendsControlPlane: boolean): Deployment {
  const labels = { ...DNS_LABELS, [LABEL.tenant]: link.tenant };
  const template = { metadata: { labels }, spec: podSpec(link, lendsControlPlane) };
  const spec = { replicas: link.dns?.replicas, selector: { matchLabels: DNS_LABELS }, template };
  return { ...DEPLOYMENT, metadata: METADATA, spec };
}

/** It meets the `restricted` level. */
function podSpec(link: Link, lendsControlPlane: boolean): PodSpec {
  const apart = { labelSelector: { matchLabels: DNS_LABELS }, topologyKey: "kubernetes.io/hostname" };
  return {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    containers: [container(link)],
    volumes: [{ name: "corefile", configMap: { name: DNS_NAME } }],
    securityContext: {
      runAsNonRoot: true,
      runAsUser: NON_ROOT,
      runAsGroup: NON_ROOT,
      seccompProfile: { type: "RuntimeDefault" },
      // Older images have no file capability, and so could not listen on port 53 without this.
      sysctls: [{ name: "net.ipv4.ip_unprivileged_port_start", value: String(PORT) }],
    },
    tolerations: link.pods.tolerations,
    affinity: {
      nodeAffinity: lentNodes(link, lendsControlPlane),
      podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: apart }] },
    },
  };
}

function container({ dns }: Link): Container {
  return {
    name: "coredns",
    image: dns?.image,
    args: ["-conf", `${FOLDER}/Corefile`],
    ports: PROTOCOLS.map((each) => ({ ...each, containerPort: PORT })),
    volumeMounts: [{ name: "corefile", mountPath: FOLDER, readOnly: true }],
    resources: { requests: { cpu: "20m", memory: "64Mi" }, limits: { memory: "256Mi" } },
    readinessProbe: {
      httpGet: { path: "/ready", port: READY_PORT },
      periodSeconds: 2,
      timeoutSeconds: 2,
      failureThreshold: 5,
    },
    livenessProbe: { httpGet: { path: "/health", port: HEALTH_PORT }, timeoutSeconds: 5, failureThreshold: 6 },
    // It answers until kube-proxy has dropped it. CoreDNS's own `lameduck` would, in 1.8.4, also delay every reload.
    lifecycle: { preStop: { sleep: { seconds: 5 } } },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      // Newer images have that file capability, and cannot be started unless it is allowed.
      capabilities: { drop: ["ALL"], add: ["NET_BIND_SERVICE"] },
    },
  };
}

/** A host's own mirrors are never lent. */
function lentNodes({ nodes }: Link, lendsControlPlane: boolean): NonNullable<PodSpec["affinity"]>["nodeAffinity"] {
  const without = (key: string) => ({ key, operator: "DoesNotExist" });
  const selected = nodes.selector ?? (lendsControlPlane ? [] : CONTROL_PLANE_LABELS.map(without));
  const linux = { key: "kubernetes.io/os", operator: "NotIn", values: ["windows"] };
  const matchExpressions = [...selected, without(LABEL.host), linux];
  return { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] } };
}
