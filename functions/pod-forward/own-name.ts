// A kubelet writes the full name of a pod with a subdomain into its /etc/hosts, and that name has the host namespace.
// The line also has the pod's IP, which nobody knows before the pod starts, so only a container can correct it.
import type { Link, Pod } from "podferry";
import { type Container, type PodSpec, pickEntries } from "podferry/k8s";
import { domainOf, hostNamespace } from "podferry/policy";

/** Of both the init container and the volume. */
const NAME = "podferry-hosts";
const HOSTS_FILE = "/etc/hosts";
const NOBODY = 65_534;

/** With `dns.hostsImage`, the host pod whose containers have the full name that they would have at home. */
export function withOwnName(hostPod: Pod, link: Link): Pod {
  const { metadata, spec } = hostPod;
  const image = link.dns?.hostsImage;
  if (!image || !hasNameToCorrect(spec)) return hostPod;
  const writer: Container = {
    name: NAME,
    image,
    command: ["sed", "-n", "-e", substitution(metadata.namespace ?? "", link), "-e", `w /${NAME}/hosts`, HOSTS_FILE],
    volumeMounts: [{ name: NAME, mountPath: `/${NAME}` }],
    resources: resourcesFor(spec),
    securityContext: restrictedContext(spec),
  };
  return {
    ...hostPod,
    spec: {
      ...spec,
      initContainers: [writer, ...(spec.initContainers ?? []).map(withHostsFile)],
      containers: spec.containers.map(withHostsFile),
      volumes: [...(spec.volumes ?? []), { name: NAME, emptyDir: {} }],
    },
  };
}

function hasNameToCorrect(spec: PodSpec): boolean {
  const { subdomain, hostNetwork, setHostnameAsFQDN, os, initContainers = [], containers, volumes = [] } = spec;
  // With setHostnameAsFQDN the kernel has the host's form of the name, which must go on resolving.
  if (!subdomain || hostNetwork || setHostnameAsFQDN || os?.name === "windows") return false;
  return [...initContainers, ...containers, ...volumes].every(({ name }) => name !== NAME);
}

/** It matches any domain, since the host's kubelet may have another than the config says. */
function substitution(namespace: string, link: Link): string {
  const onHost = `\\.${hostNamespace(link.tenant, namespace)}\\.svc\\.[^[:space:]]*`;
  return `s/${onHost}/.${namespace}.svc.${domainOf(link, "tenant")}/`;
}

/** A kubelet writes its own file anew for each container, and leaves alone one that mounts another in its place. */
function withHostsFile(container: Container): Container {
  const { volumeMounts = [] } = container;
  if (volumeMounts.some(({ mountPath }) => mountPath === HOSTS_FILE)) return container;
  return { ...container, volumeMounts: [...volumeMounts, { name: NAME, mountPath: HOSTS_FILE, subPath: "hosts" }] };
}

/**
 * The init container gets the first container's resources, so the pod's QoS class, total and quota use stay the same.
 */
function resourcesFor({ containers: [first] }: PodSpec): Container["resources"] {
  const isBasic = (name: string): boolean => ["cpu", "memory", "ephemeral-storage"].includes(name);
  const { requests, limits } = first?.resources ?? {};
  return { requests: pickEntries(requests, isBasic), limits: pickEntries(limits, isBasic) };
}

/** Passes every Pod Security level. It takes the pod's own user where it can, since a host may allow no other. */
function restrictedContext({ securityContext, containers: [first] }: PodSpec): Container["securityContext"] {
  return {
    runAsUser: (first?.securityContext?.runAsUser ?? securityContext?.runAsUser) || NOBODY,
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  };
}
