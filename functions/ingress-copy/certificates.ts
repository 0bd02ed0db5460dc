// An Ingress's copy names a Secret only while that is podferry's checked copy. So the controller never serves a
// Secret that somebody else has put under the name.
import {
  type Attachments,
  type KubeObject,
  keyOf,
  LABEL,
  type LinkContext,
  Refusal,
  SECRET,
  type Secret,
} from "podferry";
import { INGRESS, type Ingress, mergePatch } from "podferry/k8s";
import {
  ANNOTATION,
  digest,
  EXPOSE_REASON,
  INGRESS_CERTIFICATES,
  type KeyPair,
  tlsSecretsOf,
  whyNotServed,
} from "podferry/policy";
import { certificateName } from "./host-ingress.ts";

const TLS_TYPE = "kubernetes.io/tls";

export const certificates: Attachments<Ingress> = {
  on: [
    { side: "tenant", ...INGRESS_CERTIFICATES },
    { side: "host", ...SECRET, linkOnly: true, metadataOnly: true, keys: ({ data }) => ingressKeysOf(data) },
  ],
  uses: [{ ...SECRET, verbs: ["list", "create", "patch", "delete"] }],

  async attach(wanted, source, context) {
    const secretNames = tlsSecretsOf(source);
    if (secretNames.length === 0) return { copy: wanted };
    const { object } = await context.tenant.get(INGRESS_CERTIFICATES, source.metadata, { from: "live" });
    const served = new Set<string | undefined>();
    let warning: Refusal | undefined;
    for (const secretName of secretNames) {
      const keyPair = object?.keyPairs?.find((each) => each.secretName === secretName);
      const refusal = keyPair ? await keepCertificate(keyPair, source, context) : missing(secretName);
      if (!refusal) served.add(certificateName(source.metadata.name, secretName));
      warning ??= refusal;
    }
    const tls = wanted.spec?.tls?.map((entry) => (served.has(entry.secretName) ? entry : { hosts: entry.hosts }));
    return { copy: { ...wanted, spec: { ...wanted.spec, tls } }, warning };
  },

  async prune({ namespace, name }, wanted, { link, host, target }) {
    const labelSelector = `${LABEL.certificateOf}=${ingressIdOf(name)}`;
    for (const secret of await host.list(SECRET, { namespace, labelSelector, from: "live" })) {
      const keyPair = { certificate: secret.data?.["tls.crt"], key: secret.data?.["tls.key"] };
      const isInUse =
        names(wanted, secret) || names((await host.get(INGRESS, { namespace, name }, { from: "live" })).object, secret);
      if (isInUse && !whyNotServed(keyPair, link.expose?.hostnames ?? [])) continue;
      await target.delete(secret, { ifUnchanged: true });
    }
  },
};

/** Makes the checked copy of a key pair, or says why there is none. */
async function keepCertificate(keyPair: KeyPair, ingress: Ingress, context: LinkContext): Promise<Refusal | undefined> {
  const { link, host, target } = context;
  const refusal = (why: string): Refusal =>
    new Refusal(EXPOSE_REASON.certificate, `the Secret ${keyPair.secretName} is not served: ${why}`);
  const why = whyNotServed(keyPair, link.expose?.hostnames ?? []);
  if (why) return refusal(why);

  const wanted = hostSecret(keyPair, ingress);
  const { object: current } = await host.get(SECRET, wanted.metadata, { from: "live" });
  if (current && current.metadata.labels?.[LABEL.certificateOf] !== ingressIdOf(ingress.metadata.name)) {
    return refusal(`${link.host} has another Secret under the name of its copy, ${wanted.metadata.name}`);
  }
  const patch = current && mergePatch({ data: current.data }, { data: wanted.data });
  if (!current) await target.create(wanted);
  else if (patch) await target.patch(current, patch);
  return undefined;
}

function hostSecret({ secretName, certificate = "", key = "" }: KeyPair, { metadata }: Ingress): Secret {
  return {
    ...SECRET,
    metadata: {
      namespace: metadata.namespace,
      name: certificateName(metadata.name, secretName),
      labels: { [LABEL.certificateOf]: ingressIdOf(metadata.name) },
      annotations: { [ANNOTATION.sourceName]: metadata.name },
    },
    type: TLS_TYPE,
    // Encoded anew, so that the API server decodes the very bytes that were checked.
    data: { "tls.crt": canonical(certificate), "tls.key": canonical(key) },
  };
}

function canonical(base64: string): string {
  return Buffer.from(base64, "base64").toString("base64");
}

function missing(secretName: string): Refusal {
  return new Refusal(EXPOSE_REASON.certificateMissing, `there is no Secret ${secretName}: it is served once it exists`);
}

function names(ingress: Ingress | undefined, { metadata }: Secret): boolean {
  return ingress?.spec?.tls?.some(({ secretName }) => secretName === metadata.name) ?? false;
}

/** A name may be too long for a label. */
function ingressIdOf(name: string): string {
  return digest(name, 16);
}

function ingressKeysOf({ metadata: { namespace, labels, annotations } }: KubeObject): string[] {
  const name = annotations?.[ANNOTATION.sourceName];
  return name && labels?.[LABEL.certificateOf] ? [keyOf({ namespace, name })] : [];
}
