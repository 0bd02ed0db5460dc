import type { Pod } from "podferry";
import type { Container, PodSpec } from "podferry/k8s";
import { aliasOf, type ConfigKind, isIpAddress, memoized, namedConfigs, referenceName } from "podferry/policy";
import { tenantValue } from "./downward.ts";
import { onHost } from "./volumes.ts";

type Variable = NonNullable<Container["env"]>[number];
type VariableSource = NonNullable<Container["envFrom"]>[number];

/** The container with the environment variables that it would have on one of the tenant's own nodes. */
export function hostContainer<T extends Container>(container: T, pod: Pod, apiServer: string): T {
  const own = (container.env ?? []).map((variable) => hostVariable(variable, pod));
  const api = apiVariables(apiServer).filter(({ name }) => !own.some((variable) => variable.name === name));
  const envFrom = container.envFrom?.map((source) => hostSource(source, pod.spec));
  return { ...container, env: [...api, ...own], envFrom };
}

function hostSource(source: VariableSource, spec: PodSpec): VariableSource {
  const { configMapRef, secretRef } = source;
  const alias = (kind: ConfigKind, { name = "", optional }: { name?: string; optional?: boolean }) =>
    !optional && aliasedIn(spec).has(referenceName({ kind, name })) && { name: aliasOf({ kind, name }) };
  return {
    ...source,
    ...(configMapRef && { configMapRef: { ...onHost(configMapRef), ...alias("ConfigMap", configMapRef) } }),
    ...(secretRef && { secretRef: { ...secretRef, ...alias("Secret", secretRef) } }),
  };
}

/** A pod may have thousands of sources, and its spec is searched only once for them all. */
const aliasedBySpec = new WeakMap<PodSpec, Set<string>>();

function aliasedIn(spec: PodSpec): Set<string> {
  let aliased = aliasedBySpec.get(spec);
  if (!aliased) {
    const configs = namedConfigs(spec).filter(({ uses }) => uses.includes("aliased"));
    aliased = new Set(configs.map(referenceName));
    aliasedBySpec.set(spec, aliased);
  }
  return aliased;
}

function hostVariable(variable: Variable, pod: Pod): Variable {
  const { name, valueFrom } = variable;
  if (valueFrom?.configMapKeyRef)
    return { name, valueFrom: { ...valueFrom, configMapKeyRef: onHost(valueFrom.configMapKeyRef) } };
  const value = tenantValue(pod, valueFrom?.fieldRef?.fieldPath);
  return value === undefined ? variable : { name, value };
}

/** Every variable that the host's kubelet would point at the host's API. */
function apiVariables(apiServer: string): Variable[] {
  const { host, bracketed, port } = addressOf(apiServer);
  const url = `tcp://${bracketed}:${port}`;
  return [
    { name: "KUBERNETES_SERVICE_HOST", value: host },
    { name: "KUBERNETES_SERVICE_PORT", value: port },
    { name: "KUBERNETES_SERVICE_PORT_HTTPS", value: port },
    { name: "KUBERNETES_PORT", value: url },
    { name: "KUBERNETES_PORT_443_TCP", value: url },
    { name: "KUBERNETES_PORT_443_TCP_ADDR", value: host },
    { name: "KUBERNETES_PORT_443_TCP_PORT", value: port },
  ];
}

/** `kubernetes.default` can lead to the tenant only where its API is at an IP address, on the Service's own port. */
export function withApiAlias(aliases: PodSpec["hostAliases"], apiServer: string): PodSpec["hostAliases"] {
  const { host, port } = addressOf(apiServer);
  if (!isIpAddress(host) || port !== "443") return aliases;
  const hostnames = ["kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"];
  return [...(aliases ?? []), { ip: host, hostnames }];
}

const addressOf = memoized((url) => {
  const { hostname, port } = new URL(url);
  return { host: hostname.replace(/^\[|\]$/g, ""), bracketed: hostname, port: port || "443" };
});
