// The Services of a namespace that has forwarded pods → their copies on the host.
import {
  asRefusal,
  COPY_RECEIPT,
  keyOf,
  LABEL,
  mergePatch,
  REASON,
  Refusal,
  SERVICE,
  SERVICE_SET,
  type Service,
  sameKind,
  tryEach,
} from "../../shared/model/mod.ts";
import { defineFunction, type LinkContext, type Outcome, untilWatched } from "../../shared/sdk/mod.ts";
import { canBecome, portableSpec } from "./spec.ts";

export default defineFunction({
  on: [
    { side: "tenant", ...SERVICE_SET },
    { side: "host", ...SERVICE, linkOnly: true, metadataOnly: true },
    // A slow replica may retract one that is wanted again.
    { side: "host", ...COPY_RECEIPT },
  ],
  writes: "host",
  uses: [
    { ...SERVICE, verbs: ["list", "create", "patch", "delete"] },
    { side: "tenant", ...SERVICE, verbs: ["list"] },
  ],
  perLink: true,

  keys({ data, subject, shared }) {
    if (sameKind(SERVICE_SET, data)) return [subject];
    if (sameKind(COPY_RECEIPT, data)) return data.metadata.namespace ? [] : [subject];
    return isCopy(data) && !shared && data.metadata.namespace ? [data.metadata.namespace] : [];
  },

  async handle(_event, context) {
    const { key: namespace, link, tenant, host, emit, retract } = context;
    const metadata = { name: namespace };
    await host.get(COPY_RECEIPT, metadata);
    const { state, object: set } = await tenant.get(SERVICE_SET, metadata);
    if (state === "unknown") return;
    if (!set?.version) {
      await retract(COPY_RECEIPT, metadata);
      if ((await host.list(SERVICE, { namespace, where: isCopy, limit: 1 })).length === 0) return;
    }

    const receipt = async (): Promise<void> => {
      if (set?.version) await emit({ ...COPY_RECEIPT, metadata, version: set.version });
    };
    try {
      const outcome = await copyAll(namespace, set?.version !== undefined, context);
      await receipt();
      return outcome;
    } catch (error) {
      // A Service that the host refuses, or a list that is too large for the bus, holds up no pod.
      if (asRefusal(error, link.host)) await receipt();
      throw error;
    }
  },
});

function isCopy({ metadata }: Pick<Service, "metadata">): boolean {
  return metadata.labels?.[LABEL.copy] !== undefined;
}

async function copyAll(namespace: string, areWanted: boolean, context: LinkContext): Promise<Outcome> {
  const onHost = await context.host.list(SERVICE, { namespace, from: "live" });
  const inTenant = areWanted ? await context.tenant.list(SERVICE, { namespace, from: "live" }) : [];
  const wanted = inTenant.filter((service) => keyOf(service.metadata) !== "default/kubernetes");
  const names = new Set([...onHost, ...wanted].map((service) => service.metadata.name));
  const named = (services: Service[], name: string) => services.find((service) => service.metadata.name === name);
  await tryEach([...names].map((name) => () => copy(named(wanted, name), named(onHost, name), context)));
  const copies = wanted.map(({ metadata }) => metadata);
  return untilWatched(context.host, SERVICE, copies);
}

async function copy(
  source: Service | undefined,
  current: Service | undefined,
  { link, target }: LinkContext,
): Promise<void> {
  if (current && !isCopy(current)) {
    if (!source) return;
    throw new Refusal(REASON.notOurs, `${link.host} has a Service ${current.metadata.name} that podferry did not make`);
  }
  const spec = source && portableSpec(source);
  if (current && spec && canBecome(current, spec)) {
    const patch = mergePatch(portableSpec(current), spec);
    if (patch) await target.patch(current, { spec: patch });
    return;
  }
  if (current) await target.delete(current);
  if (!source || !spec) return;
  const { namespace, name } = source.metadata;
  await target.create({ ...SERVICE, metadata: { namespace, name, labels: { [LABEL.copy]: "true" } }, spec });
}
