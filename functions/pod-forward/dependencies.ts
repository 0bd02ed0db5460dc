import {
  CONFIG_KINDS,
  COPY_RECEIPT,
  canExist,
  LABEL,
  type NamedConfig,
  namedConfigs,
  nameOnHost,
  type Pod,
  REASON,
  REFERENCE,
  Refusal,
  ROOT_CA,
  referenceName,
  SERVICE_SET,
} from "../../shared/model/mod.ts";
import type { LinkContext } from "../../shared/sdk/mod.ts";

/**
 * What must still be copied before the pod may start, if anything. A kubelet sets a container's variables once,
 * so a pod that started ahead of its Services, or of an optional or changed ConfigMap, would never see them.
 */
export async function awaitedCopy(pod: Pod, context: LinkContext): Promise<string | undefined> {
  const { namespace = "" } = pod.metadata;
  return (await Promise.all([awaitedConfigs(pod, context), awaitedServices(namespace, context)])).find(Boolean);
}

export async function awaitedConfigs({ metadata, spec }: Pod, context: LinkContext): Promise<string | undefined> {
  const configs = namedConfigs(spec).map((config) => awaitedConfig(config, metadata.namespace ?? "", context));
  return (await Promise.all(configs)).find(Boolean);
}

async function awaitedServices(name: string, { tenant, host }: LinkContext): Promise<string | undefined> {
  const { object: services } = await tenant.get(SERVICE_SET, { name });
  const copied =
    services && (!services.version || (await host.get(COPY_RECEIPT, { name })).object?.version === services.version);
  return copied ? undefined : "the namespace's Services to be copied";
}

async function awaitedConfig(
  config: NamedConfig,
  namespace: string,
  context: LinkContext,
): Promise<string | undefined> {
  const { tenant, host } = context;
  const what = `${config.kind} ${config.name}`;
  if (config.kind === "ConfigMap" && config.name === ROOT_CA.onHost) {
    throw new Refusal(REASON.notOurs, `the name of ${what} is reserved on the host: give it another`);
  }
  if (!canExist(config)) return refuseIfEssential(config, namespace);
  const name = { namespace, name: referenceName(config) };
  const [{ object: reference }, { object: receipt }] = await Promise.all([
    tenant.get(REFERENCE, name),
    host.get(COPY_RECEIPT, name),
  ]);
  if (!reference || !receipt || receipt.version !== reference.version) return `${what} to be copied`;
  if (receipt.refusal) throw new Refusal(receipt.refusal.reason, receipt.refusal.message);
  return reference.version ? undefined : checkMissing(config, namespace, context);
}

/** The tenant seems to lack it. It may have been made a moment ago, and the host's own must not stand in for it. */
async function checkMissing(config: NamedConfig, namespace: string, context: LinkContext): Promise<string | undefined> {
  const { link, tenant, host } = context;
  const [kind, what] = [CONFIG_KINDS[config.kind], `${config.kind} ${config.name}`];
  const [inTenant, onHost] = await Promise.all([
    tenant.get(kind, { namespace, name: config.name }, { from: "live" }),
    host.get(kind, { namespace, name: nameOnHost(config) }, { from: "live" }),
  ]);
  if (inTenant.object) return `${what} to be copied`;
  if (onHost.object && !onHost.object.metadata.labels?.[LABEL.copy]) {
    throw new Refusal(REASON.notOurs, `the pod names ${what}, and ${link.host} has one that podferry did not make`);
  }
  return refuseIfEssential(config, namespace);
}

function refuseIfEssential({ kind, name, essential }: NamedConfig, namespace: string): undefined {
  if (!essential) return undefined;
  const message = `the pod needs ${kind} ${name}, which is not found in namespace ${namespace}`;
  throw new Refusal(REASON.missingReference, message);
}
