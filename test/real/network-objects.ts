// What network.real.ts makes in the tenant and on the host.
import { type Container, INGRESS, type KubeObject, NAMESPACE, type Pod, SERVICE } from "../../shared/k8s/mod.ts";
import { container, pod } from "./terminal.ts";

export const GLIBC_IMAGE = "podferry.test/glibc:debian";

export const namespace = (name: string): KubeObject => ({ ...NAMESPACE, metadata: { name } });

function inNamespace(namespace: string, object: Pod): Pod {
  return { ...object, metadata: { ...object.metadata, namespace } };
}

/** A Service for the pods of the app that has its name, unless `spec` says otherwise. */
export function service(namespace: string, name: string, spec: object = {}): object {
  const ports = [{ name: "http", port: 80, targetPort: 8080 }];
  return { ...SERVICE, metadata: { namespace, name }, spec: { selector: { app: name }, ports, ...spec } };
}

function answering(words: string): Container {
  return container("main", `echo "${words}" >/tmp/index.html; exec httpd -f -p 8080 -h /tmp`, {
    readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 },
  });
}

/** A pod that answers with these words, and its Service. */
export function server(namespace: string, name: string, words: string): object[] {
  const object = inNamespace(namespace, pod(name, { containers: [answering(words)] }));
  return [service(namespace, name), object];
}

/** Its first container has busybox, and its second Debian's own glibc. */
export function asker(namespace: string): Pod {
  const glibc = { name: "glibc", image: GLIBC_IMAGE, command: ["busybox", "sleep", "86400"] };
  return inNamespace(namespace, pod("asker", { containers: [container("main"), glibc] }));
}

export function externalName(namespace: string, name: string, target: string): object {
  return { ...SERVICE, metadata: { namespace, name }, spec: { type: "ExternalName", externalName: target } };
}

/** A StatefulSet of two pods that answer with their names, and its headless Service. */
export function statefulSet(namespace: string, name: string): object[] {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [answering("$HOSTNAME")] } };
  const spec = {
    serviceName: name,
    replicas: 2,
    podManagementPolicy: "Parallel",
    selector: { matchLabels: labels },
    template,
  };
  return [
    service(namespace, name, { clusterIP: "None" }),
    { apiVersion: "apps/v1", kind: "StatefulSet", metadata: { namespace, name }, spec },
  ];
}

/** An Ingress that leads a hostname to the Service `store`, with TLS if a Secret is named. */
export function ingress(namespace: string, name: string, host: string, secretName?: string): object {
  const backend = { service: { name: "store", port: { name: "http" } } };
  const rules = [{ host, http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }];
  const tls = secretName ? [{ hosts: [host], secretName }] : undefined;
  return { ...INGRESS, metadata: { namespace, name }, spec: { ingressClassName: "host", rules, tls } };
}
