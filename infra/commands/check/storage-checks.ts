// Checks the classes that a link lends, and those that they stand for.
import { defaultClassOf, STORAGE_CLASS, type StorageClass, WAITS_FOR_CONSUMER } from "../../../shared/k8s/mod.ts";
import type { KubeClient } from "../../../shared/kube/mod.ts";
import {
  classAlias,
  isLentBy,
  type LinkConfig,
  lentClassesOf,
  lentNameOf,
  mirrorLabelFor,
  standingFor,
  whyNotLendable,
} from "../../../shared/policy/mod.ts";
import { PROVISIONER } from "../../../shared/protocol/mod.ts";
import { unlessForbidden, withTimeout } from "../inspect/mod.ts";
import { type Finding, failed, ok, type Setup, warning } from "./finding.ts";

export async function storageClasses(link: LinkConfig, { scope }: Setup): Promise<Finding[]> {
  if (!link.storage) return scope.sees(link.tenant) ? leftoverClasses(link, scope.client(link.tenant)) : [];
  const classesIn = async (cluster: string): Promise<StorageClass[] | undefined> =>
    scope.sees(cluster) ? scope.client(cluster).list(STORAGE_CLASS, withTimeout()) : undefined;
  const [inTenant, onHost] = await Promise.all([classesIn(link.tenant), classesIn(link.host)]);
  return findingsOnClasses(link, inTenant, onHost);
}

/** Without storage, podferry has no right to remove them, and may have none to look. */
async function leftoverClasses({ tenant, host }: LinkConfig, client: KubeClient): Promise<Finding[]> {
  const classes = (await unlessForbidden(client.list(STORAGE_CLASS, withTimeout()))) ?? [];
  return classes
    .filter((each) => isLentBy(each, host))
    .map(({ metadata: { name } }) =>
      warning(
        `storage is off, and ${tenant} still has ${host}'s class ${name}, whose new claims wait for ever`,
        "turn storage on again, with `classes: []` to withdraw the classes, or delete that class",
      ),
    );
}

/** A side that `--cluster` leaves out has no list. */
export function findingsOnClasses(link: LinkConfig, inTenant?: StorageClass[], onHost?: StorageClass[]): Finding[] {
  const lent = onHost && lentClassesOf(link, onHost).map(({ name }) => name);
  const own = inTenant?.filter((each) => lentNameOf(each) === undefined);
  return [
    ...(onHost && lent ? hostsClasses(link, onHost, lent) : []),
    ...(onHost ?? []).flatMap((each) => (lent?.includes(each.metadata.name) ? hiddenTopology(link, each) : [])),
    ...(own ? [...stoodFor(link, own, lent), ...ownDefault(link, own, lent), ...clashes(link, own, lent ?? [])] : []),
  ];
}

function hostsClasses({ tenant, host, storage }: LinkConfig, classes: StorageClass[], lent: string[]): Finding[] {
  const choices = classes.filter((each) => !whyNotLendable(each)).map(({ metadata }) => metadata.name);
  const fix =
    choices.length > 0
      ? `list some of these in the link's storage.classes: ${choices.join(", ")}`
      : `give ${host} a provisioner and a class for it`;
  const byDefault = defaultClassOf(classes)?.metadata.name;
  const names = storage?.classes ?? (byDefault ? [byDefault] : undefined);
  if (!names) return [failed(`${host} has no default storage class, so it lends none`, fix)];
  if (names.length === 0) return [warning("storage.classes is empty, so no new claim gets a volume", fix)];
  const problems = names.flatMap((name) => {
    const found = classes.find(({ metadata }) => metadata.name === name);
    if (!found) return [failed(`${host} has no storage class ${name}`, fix)];
    const why = whyNotLendable(found);
    return why ? [failed(`${host}'s storage class ${name} ${why}, so it is not lent`, fix)] : [];
  });
  return [...(lent.length > 0 ? [ok(`${host} lends ${tenant} the storage of ${lent.join(", ")}`)] : []), ...problems];
}

function hiddenTopology(link: LinkConfig, { metadata, allowedTopologies = [] }: StorageClass): Finding[] {
  const keys = allowedTopologies.flatMap((term) => term.matchLabelExpressions ?? []).map(({ key }) => key);
  const hidden = keys.find(
    (key) => !mirrorLabelFor(key, link) || Object.hasOwn(link.nodes.labels, mirrorLabelFor(key, link) ?? ""),
  );
  if (!hidden) return [];
  const what = `class ${metadata.name} is held to the label ${hidden}, which mirrors lack or override`;
  const fix = "let mirrors have that label as it is, or lend only nodes where the class can make volumes";
  return [warning(`${what}, so a claim may wait on a wrong node`, fix)];
}

function stoodFor({ tenant, host, storage }: LinkConfig, own: StorageClass[], lent?: string[]): Finding[] {
  return Object.entries(storage?.standFor ?? {}).map(([name, hostClass]) => {
    const found = own.find(({ metadata, provisioner }) => metadata.name === name && provisioner !== PROVISIONER);
    const names = `storage.standFor names ${name}`;
    if (!found) return warning(`${names}, which is no class of ${tenant}'s own`, "make that class, or correct the key");
    if (found.volumeBindingMode !== WAITS_FOR_CONSUMER) {
      const fix = `make that class again, with volumeBindingMode: ${WAITS_FOR_CONSUMER}`;
      return failed(`${names}, whose claims get no node and so no host`, fix);
    }
    if (lent && !lent.includes(hostClass)) {
      const fix = `name a class that it lends, or add ${hostClass} to storage.classes`;
      return failed(`${names} with ${hostClass}, which ${host} does not lend`, fix);
    }
    return ok(`on mirrors, ${host}'s class ${hostClass} serves ${tenant}'s own ${name}`);
  });
}

function ownDefault(link: LinkConfig, own: StorageClass[], lent?: string[]): Finding[] {
  const found = defaultClassOf(own);
  if (!found || found.provisioner === PROVISIONER || standingFor(found.metadata.name, link)) return [];
  const { name } = found.metadata;
  const what = `a claim that names no class gets ${link.tenant}'s own ${name}, which has no volumes on ${link.host}`;
  const hostClass = lent?.find((each) => each === name) ?? lent?.[0] ?? "CLASS";
  return [warning(what, `give the link storage.standFor: { ${name}: ${hostClass} }`)];
}

function clashes({ tenant, host }: LinkConfig, own: StorageClass[], lent: string[]): Finding[] {
  const isTaken = (name: string): boolean => own.some(({ metadata }) => metadata.name === name);
  return lent.filter(isTaken).map((name) => {
    const alias = classAlias(host, name);
    if (!isTaken(alias)) return ok(`${tenant} has a class ${name} of its own, so ${host}'s is called ${alias} there`);
    return failed(`${tenant} has classes ${name} and ${alias}, so ${host}'s has no name there`, "delete one of them");
  });
}
