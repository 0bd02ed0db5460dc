import { type Kind, type KubeObject, keyOf } from "../k8s/mod.ts";
import { type RouteInputs, routeInputsOf } from "../routing/mod.ts";
import { type Packed, Packer, unpack } from "./packer.ts";

/** What a bridge keeps of one object. */
export interface StoredObject extends RouteInputs {
  uid?: string;
  version?: string;
  /** Unset for what no link can ever be given. */
  json?: Packed;
  /** Where it is published now. */
  published: { lane: string; subject: string }[];
}

/** The objects of one kind, compressed. With it, a new link or a damaged stream costs the cluster no new list. */
export class Store {
  readonly kind: Kind;
  readonly objects = new Map<string, StoredObject>();
  /** Whether it has ever held a complete list. */
  isListed = false;
  readonly #packer = new Packer();

  constructor(kind: Kind) {
    this.kind = kind;
  }

  /** Returns the new entry, which is published nowhere yet. */
  set(object: KubeObject, json: string | undefined): StoredObject {
    const { uid, resourceVersion: version } = object.metadata;
    const { namespace, nodeName } = routeInputsOf(object);
    const stored = {
      uid,
      version,
      namespace,
      nodeName,
      json: json ? this.#packer.pack(json) : undefined,
      published: [],
    };
    const key = keyOf(object.metadata);
    // This keeps the objects in the order of their bundles, which are then unpacked once each.
    this.objects.delete(key);
    this.objects.set(key, stored);
    return stored;
  }

  /** For a watch that now asks for something else. What the earlier one gave is not routed again until the next list. */
  invalidate(): void {
    this.isListed = false;
    for (const stored of this.objects.values()) {
      stored.version = undefined;
      stored.json = undefined;
    }
  }

  /** The objects that pass the test. The store may be changed while they are read. */
  *select(test: (stored: StoredObject) => boolean): Iterable<KubeObject> {
    const selected = [...this.objects].filter(([, stored]) => test(stored));
    for (const [key, stored] of selected) {
      if (stored.json && this.objects.get(key) === stored) yield JSON.parse(unpack(stored.json));
    }
  }
}
