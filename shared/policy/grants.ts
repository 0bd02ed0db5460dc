// A host's object goes to a tenant only if a copy named it before it existed. Otherwise a tenant could name a Secret of
// the host's owner. A grant is the record of that: an empty ConfigMap in the host namespace. It is open while it waits
// for the object, and then bound to that object's UID.
import { CONFIG_MAP, type ConfigMap, type Kind, type KubeObject, type Labels, type ObjectName } from "../k8s/mod.ts";
import { ANNOTATION, digest, kindToken, LABEL } from "../protocol/mod.ts";
import { sourceUidOf } from "./sync-copies.ts";

export function grantName({ kind }: Kind, { namespace, name }: ObjectName): ObjectName {
  return { namespace, name: `podferry-grant-${digest(`${kind}/${name}`, 20)}` };
}

/** `namer` is the copy that names the object. */
export function openGrant(kind: Kind, name: ObjectName, namer: KubeObject): ConfigMap {
  const labels = { [LABEL.grant]: grantLabel(namer) };
  return { ...CONFIG_MAP, metadata: { ...grantName(kind, name), labels, annotations: namesOnGrant(name, namer) } };
}

/** A grant has the names of its object and of the copy that named it, in the one annotation that reaches the bus. */
export function namesOnGrant({ name }: ObjectName, namer: KubeObject): Labels {
  return { [ANNOTATION.sourceName]: `${name}/${namer.metadata.name}` };
}

/** Where the copy is that named the grant's object. */
export function namerOf({ metadata: { namespace, annotations } }: KubeObject): ObjectName {
  return { namespace, name: annotations?.[ANNOTATION.sourceName]?.split("/")[1] ?? "" };
}

export function isGrant(object: KubeObject | undefined, namedBy?: Kind): boolean {
  const label = object?.metadata.labels?.[LABEL.grant];
  return label !== undefined && (!namedBy || label === grantLabel(namedBy));
}

export function isGrantFor(object: KubeObject, grant: KubeObject | undefined): boolean {
  return grant !== undefined && isGrant(grant) && sourceUidOf(grant) === object.metadata.uid;
}

/** The object of this kind that a ConfigMap is the grant for, if it is one. */
export function grantedName(kind: Kind, configMap: KubeObject): ObjectName | undefined {
  const { namespace, name, annotations } = configMap.metadata;
  const granted = { namespace, name: annotations?.[ANNOTATION.sourceName]?.split("/")[0] ?? "" };
  return isGrant(configMap) && grantName(kind, granted).name === name ? granted : undefined;
}

function grantLabel(namedBy: Kind): string {
  return digest(kindToken(namedBy), 16);
}
