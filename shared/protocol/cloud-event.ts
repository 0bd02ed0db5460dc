import { type AnyObject, type Kind, type KubeObject, keyOf } from "../k8s/mod.ts";

/** Sites upgrade separately, so each event says how it is laid out. */
const EVENT_FORMAT = 1;

export type Change = "changed" | "deleted";

/** A CloudEvent 1.0 about one object. */
export interface CloudEvent<T extends KubeObject = AnyObject> {
  specversion: "1.0";
  id: string;
  /** `dev.podferry.<kind in lower case>.changed` or `.deleted` */
  type: string;
  /** `/clusters/<name>` */
  source: string;
  /** `<namespace>/<name>`, or `<name>` */
  subject: string;
  time: string;
  datacontenttype: "application/json";
  podferryformat: number;
  /** `<tenant>:<host>`, where the event is a link's. */
  link?: string;
  /** Set on a link's copy of an object that belongs to the whole cluster. */
  shared?: true;
  /** The function that emitted the object, where no cluster holds it. */
  emitter?: string;
  /** The object; for a deletion, as it was last seen. */
  data: T;
}

export type Envelope = Omit<CloudEvent, "data">;

export interface Origin extends Pick<Envelope, "link" | "shared" | "emitter"> {
  cluster: string;
  time: Date;
}

/** All of an event but its data. One version of an object keeps its ID however often it is published. */
export function envelopeOf(object: KubeObject, change: Change, { cluster, time, ...attributes }: Origin): Envelope {
  const { uid, resourceVersion } = object.metadata;
  const version = uid && resourceVersion && !attributes.emitter ? `${uid}.${resourceVersion}` : crypto.randomUUID();
  return {
    specversion: "1.0",
    id: change === "deleted" ? `${version}.deleted` : version,
    type: eventType(object, change),
    source: `/clusters/${cluster}`,
    subject: keyOf(object.metadata),
    time: time.toISOString(),
    datacontenttype: "application/json",
    podferryformat: EVENT_FORMAT,
    ...attributes,
  };
}

export function eventType({ kind }: Kind, change: Change): string {
  return `dev.podferry.${kind.toLowerCase()}.${change}`;
}

export function isDeletion({ type }: Envelope): boolean {
  return type.endsWith(".deleted");
}

/** Why a value is not an event that this version can use; nothing if it is one. */
export function eventProblem(value: unknown): string | undefined {
  const event = value as Partial<CloudEvent> | null;
  if (event?.specversion !== "1.0" || typeof event.id !== "string") return "it is not a CloudEvent 1.0";
  const format = event.podferryformat ?? EVENT_FORMAT;
  if (typeof format !== "number") return "its podferryformat is not a number";
  if (format !== EVENT_FORMAT) return `its format is ${format} and this podferry reads ${EVENT_FORMAT}: upgrade it`;
  const { data, type, source, subject } = event;
  const names = [data?.apiVersion, data?.kind, data?.metadata?.name, data?.metadata?.namespace ?? ""];
  if (!data || names.some((name) => typeof name !== "string")) return "its data is not a Kubernetes object";
  if (typeof source !== "string" || !source.startsWith("/clusters/")) return "its source is not /clusters/<name>";
  if (type !== eventType(data, "changed") && type !== eventType(data, "deleted")) return "its type is not its data's";
  return subject === keyOf(data.metadata) ? undefined : "its subject is not its data's name";
}

/** The name of the cluster that the event comes from. */
export function clusterOf({ source }: Envelope): string {
  return source.slice("/clusters/".length);
}
