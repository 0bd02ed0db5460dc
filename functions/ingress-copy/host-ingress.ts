import { type LinkConfig, Refusal } from "podferry";
import { type Ingress, isDnsLabel, isDnsSubdomain } from "podferry/k8s";
import {
  allowFields,
  allowInteger,
  allowList,
  allowOneOf,
  allowPath,
  allowPattern,
  allowText,
  digest,
  EXPOSE_REASON,
  exposedMarks,
  type FieldRule,
  fieldRefusal,
  MOST_TLS_ENTRIES,
  refuseField,
} from "podferry/policy";

type Spec = NonNullable<Ingress["spec"]>;

const MOST_RULES = 256;
const MOST_PATHS = 256;

/** Any text passes here. The sync's guard checks that the hostname is the tenant's. */
const hostname = allowText(() => true, "a hostname");
const label = allowText(isDnsLabel, "a DNS label");

const backend = allowFields({
  service: allowFields({ name: label, port: allowFields({ name: label, number: allowInteger(1, 65535) }) }),
  resource: refuseField(EXPOSE_REASON.backend, "only a Service may be a backend"),
});

const pathFields = allowFields({
  path: (value) => value,
  pathType: allowOneOf("Exact", "Prefix", "ImplementationSpecific"),
  backend,
});

/** Some controllers take an `ImplementationSpecific` path for a regular expression. */
const httpPath: FieldRule = (value, at) => {
  const fields = pathFields(value, at);
  const { path, pathType } = fields;
  if (!path) return fields;
  const text = (pathType === "ImplementationSpecific" ? allowPattern : allowPath)(path, `${at}.path`);
  if (!text.startsWith("/")) throw fieldRefusal(`${at}.path`, 'must begin with "/"');
  return fields;
};

const ingressSpec = allowFields({
  ingressClassName: () => undefined,
  defaultBackend: refuseField(EXPOSE_REASON.backend, "it would answer for other tenants' hostnames. Use a rule"),
  rules: allowList(
    allowFields({ host: hostname, http: allowFields({ paths: allowList(httpPath, MOST_PATHS) }) }),
    MOST_RULES,
  ),
  tls: allowList(
    allowFields({
      hosts: allowList(hostname, MOST_RULES),
      secretName: allowText((name) => name === "" || isDnsSubdomain(name), "the name of a Secret in its namespace"),
    }),
    MOST_TLS_ENTRIES,
  ),
});

/** The copy of an Ingress, as it is once all of its certificates have passed. */
export function hostIngress(
  source: Ingress,
  link: LinkConfig,
): Partial<Omit<Ingress, "metadata">> & { metadata: object } {
  const ingressClassName = link.expose?.ingressClass;
  if (!ingressClassName) {
    throw new Refusal(
      EXPOSE_REASON.classNotServed,
      `${link.host} offers no class: its config lacks expose.ingressClass`,
    );
  }
  const { rules = [], tls } = ingressSpec(source.spec, "spec") as Spec;
  // An entry with no hosts would be for all of the controller's.
  const ownHosts = [...new Set(rules.flatMap(({ host }) => host ?? []))];
  const hostTls = tls?.map(({ hosts, secretName }) => ({
    hosts: hosts?.length ? hosts : ownHosts,
    secretName: secretName ? certificateName(source.metadata.name, secretName) : undefined,
  }));
  return { metadata: exposedMarks(source, link), spec: { ingressClassName, rules, tls: hostTls } };
}

/** Each Ingress has its own copy of a certificate, apart from the unchecked one that a pod may mount. A stored format. */
export function certificateName(ingress: string, secret: string): string {
  return `podferry-tls-${digest(`${ingress}/${secret}`, 16)}`;
}
