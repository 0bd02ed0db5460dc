import { type Node, pickEntries, type Resources } from "../k8s/mod.ts";
import { lastWritten, writtenNames } from "./written.ts";

/** One that a device plugin or an administrator adds to a node, such as `example.com/dongle`. */
export function isExtendedResource(name: string): boolean {
  return name.includes("/") && !name.includes("kubernetes.io/");
}

/** The extended resources that the tenant has added to a mirror's capacity. Its host node knows nothing of them. */
export function tenantsResources(mirror: Node, hostCapacity: Resources = {}): Resources {
  const record = lastWritten(mirror);
  // An earlier release kept no such list, and no resource of the tenant's either.
  if (record.resources === undefined) return {};
  const hosts = new Set([...writtenNames(record, "resources"), ...Object.keys(hostCapacity)]);
  return pickEntries(mirror.status?.capacity, (name) => isExtendedResource(name) && !hosts.has(name));
}
