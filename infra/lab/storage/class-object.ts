import {
  DEFAULT_CLASS,
  HOSTNAME,
  STORAGE_CLASS,
  type StorageClass,
  WAITS_FOR_CONSUMER,
} from "../../../shared/k8s/mod.ts";

export interface ClassOptions extends Partial<Omit<StorageClass, "metadata">> {
  isDefault?: boolean;
  /** The node label whose value a volume is tied to. By default the hostname. With `null`, any node can use it. */
  topologyKey?: string | null;
  metadata?: Partial<StorageClass["metadata"]>;
}

const NO_TOPOLOGY = "none";

/** A class of that provisioner. The topology key is one of its parameters, so the provisioner keeps no state. */
export function classObject(provisioner: string, name: string, options: ClassOptions): StorageClass {
  const { isDefault, topologyKey = HOSTNAME, metadata, parameters, ...fields } = options;
  const annotations = { ...metadata?.annotations, ...(isDefault && { [DEFAULT_CLASS]: "true" }) };
  return {
    ...STORAGE_CLASS,
    metadata: { ...metadata, name, annotations },
    provisioner,
    volumeBindingMode: WAITS_FOR_CONSUMER,
    parameters: { topologyKey: topologyKey ?? NO_TOPOLOGY, ...parameters },
    ...fields,
  };
}

export function topologyKeyOf({ parameters }: StorageClass): string | undefined {
  const key = parameters?.topologyKey ?? HOSTNAME;
  return key === NO_TOPOLOGY ? undefined : key;
}
