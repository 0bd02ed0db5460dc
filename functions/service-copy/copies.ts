import {
  hasStatus,
  keyOf,
  LABEL,
  type LinkContext,
  type Outcome,
  Refusal,
  SERVICE,
  type Service,
  untilWatched,
} from "podferry";
import { mergePatch } from "podferry/k8s";
import { isVerdict, REASON } from "podferry/policy";
import { ANY_FAMILIES, canBecome, familiesPatch, familiesToAsk, hostSpec, portableSpec } from "./spec.ts";

/** Which of a namespace's Services have copies: all, those that have one already, or none. */
export type Extent = "all" | "existing" | "none";

export function isCopy({ metadata }: Pick<Service, "metadata">): boolean {
  return metadata.labels?.[LABEL.copy] !== undefined;
}

/** One Service that fails holds up no other. It throws a verdict only if nothing else has gone wrong. */
export async function keepCopies(namespace: string, extent: Extent, context: LinkContext): Promise<Outcome> {
  const { tenant, host } = context;
  const onHost = byName(await host.list(SERVICE, { namespace, from: "live" }));
  const inTenant = extent === "none" ? [] : await tenant.list(SERVICE, { namespace, from: "live" });
  const isWanted = ({ metadata }: Service): boolean => {
    const current = onHost.get(metadata.name);
    return keyOf(metadata) !== "default/kubernetes" && (extent === "all" || (current !== undefined && isCopy(current)));
  };
  const wanted = byName(inTenant.filter(isWanted));
  const failures: unknown[] = [];
  for (const name of new Set([...onHost.keys(), ...wanted.keys()])) {
    await copy(wanted.get(name), onHost.get(name), context).catch((error) => failures.push(error));
  }
  if (failures.length > 0) throw failures.find((error) => !isVerdict(error)) ?? failures[0];
  const copies = [...wanted.keys()].map((name) => ({ namespace, name }));
  return untilWatched(host, SERVICE, copies);
}

function byName(services: Service[]): Map<string, Service> {
  return new Map(services.map((service) => [service.metadata.name, service]));
}

async function copy(source: Service | undefined, current: Service | undefined, context: LinkContext): Promise<void> {
  const { link, target } = context;
  if (current && !isCopy(current)) {
    if (!source) return;
    throw new Refusal(REASON.notOurs, `${link.host} has a Service ${current.metadata.name} that podferry did not make`);
  }
  if (current?.metadata.deletionTimestamp && current.metadata.finalizers?.length) {
    if (!source) return;
    throw new Refusal(
      REASON.hostRefused,
      `a finalizer on ${link.host} holds the earlier Service ${current.metadata.name}`,
    );
  }
  const spec = source && hostSpec(source, link);
  if (current && source && spec && canBecome(current, spec)) {
    const patch = { ...mergePatch(portableSpec(current), spec), ...familiesPatch(current, source) };
    if (Object.keys(patch).length > 0) await target.patch(current, { spec: patch });
    return;
  }
  if (current) await target.delete(current);
  if (source) await create(source, context);
}

/** A host tells which IP families it has only by refusing one that it lacks. */
async function create(source: Service, { link, target }: LinkContext): Promise<void> {
  const { namespace, name } = source.metadata;
  const metadata = { namespace, name, labels: { [LABEL.copy]: "true" } };
  const attempt = (families: Service["spec"]): Promise<void> =>
    target.create({ ...SERVICE, metadata, spec: { ...hostSpec(source, link), ...families } });
  try {
    await attempt(familiesToAsk(source));
  } catch (error) {
    if (!hasStatus(error, 422) || !error.message.includes("spec.ipFamilies")) throw error;
    await attempt(ANY_FAMILIES);
  }
}
