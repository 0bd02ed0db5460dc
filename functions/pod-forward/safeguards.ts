// An API server silently drops a field that it does not know or whose feature gate is off. A pod must not run without a
// field that limits or isolates it.
import { type Pod, Refusal } from "podferry";
import { REASON } from "podferry/policy";

/** The paths of such fields that the pod sets. Only fields that some host may lack are listed. */
export function safeguardsOf({ spec }: Pod): string[] {
  const paths: string[] = [];
  const add = (path: string, isSet: unknown): void => {
    if (isSet) paths.push(path);
  };
  add("hostUsers", spec.hostUsers === false);
  for (const part of ["limits", "requests"] as const) {
    for (const resource of Object.keys(spec.resources?.[part] ?? {})) paths.push(`resources.${part}.${resource}`);
  }
  add("securityContext.supplementalGroupsPolicy", spec.securityContext?.supplementalGroupsPolicy === "Strict");
  add("securityContext.appArmorProfile", spec.securityContext?.appArmorProfile);
  for (const { name, emptyDir } of spec.volumes ?? []) {
    add(`volumes[${name}].emptyDir.mode`, emptyDir && Object.hasOwn(emptyDir, "mode"));
  }
  for (const list of ["initContainers", "containers"] as const) {
    for (const { name, securityContext, volumeMounts } of spec[list] ?? []) {
      add(`${list}[${name}].securityContext.appArmorProfile`, securityContext?.appArmorProfile);
      for (const mount of volumeMounts ?? []) {
        const path = `${list}[${name}].volumeMounts[${mount.mountPath}]`;
        add(`${path}.recursiveReadOnly`, mount.recursiveReadOnly === "Enabled");
        add(`${path}.bindMountOptions`, Object.hasOwn(mount, "bindMountOptions"));
      }
    }
  }
  return paths;
}

/** `stored` is the host's answer to a dry run of `wanted`. */
export function refuseDroppedSafeguards(wanted: Pod, stored: Pod, host: string): void {
  const kept = new Set(safeguardsOf(stored));
  const dropped = safeguardsOf(wanted).filter((path) => !kept.has(path));
  if (dropped.length === 0) return;
  const fields = dropped.map((path) => `spec.${path}`).join(", ");
  throw new Refusal(
    REASON.fieldNotSupported,
    `${host} would run the pod without ${fields}: its Kubernetes is too old for that, or has the feature gate off`,
  );
}
