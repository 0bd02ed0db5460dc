// Every name that podferry uses on NATS. They are a stored format, and sites upgrade separately: never change one.

import type { Kind, ObjectName } from "../k8s/mod.ts";
import type { CloudEvent } from "./cloud-event.ts";
import { digest } from "./digest.ts";
import { memoized } from "./memoized.ts";
import type { Side } from "./side.ts";

/** The events that one site writes for one audience. A lane has a state stream and a history stream. */
export interface Lane {
  /** `<cluster>`, or `<tenant>_<host>_<side>`. Cluster names are DNS labels, which have no `_`. */
  id: string;
  /** The cluster whose site writes it. */
  cluster: string;
  /** Unset for a cluster's own lane. */
  link?: string;
  side?: Side;
}

export type StreamType = "state" | "history";

export function clusterLane(cluster: string): Lane {
  return { id: cluster, cluster };
}

const linkLanes = memoized((link) => {
  const [tenant = "", host = ""] = link.split(":");
  const lane = (side: Side, cluster: string): Lane => ({ id: `${tenant}_${host}_${side}`, cluster, link, side });
  return { tenant: lane("tenant", tenant), host: lane("host", host) };
});

/** What one side of a link tells the other. */
export function linkLane({ name }: { name: string }, side: Side): Lane {
  return linkLanes(name)[side];
}

export function streamName(streamType: StreamType, { id }: Lane): string {
  return `podferry_${streamType}_${id}`;
}

export function subjectPrefix(streamType: StreamType, { id }: Lane): string {
  return `podferry.${streamType}.${id}.`;
}

export function leaderStream(cluster: string): { stream: string; subject: string } {
  return { stream: `podferry_leader_${cluster}`, subject: `podferry.leader.${cluster}` };
}

/** Where the site that writes a link's lane answers the other. */
export function relaySubject({ id }: Lane, operation: string): string {
  return `podferry.relay.${id}.${operation}`;
}

/** NATS closes a connection that sends a line of over 4,096 bytes, and a subject has more in it than one name. */
const LONGEST_TOKEN = 3000;

/** Any text as one subject token of its own: a dot becomes `_`, any other odd byte `=XX`, and the longest a digest. */
export function token(text: string): string {
  const escaped = text.length > LONGEST_TOKEN ? text : escapeBytes(text);
  return escaped.length > LONGEST_TOKEN ? `==${digest(text, 64)}` : escaped;
}

function escapeBytes(text: string): string {
  if (!/[^A-Za-z0-9-]/.test(text)) return text;
  return text.replace(/[^A-Za-z0-9-]/gu, (character) =>
    character === "." ? "_" : Buffer.from(character).toString("hex").replace(/../g, "=$&"),
  );
}

const kindTokens = memoized((apiVersion) =>
  memoized((kind) => {
    const name = kind.toLowerCase();
    return token(apiVersion === "v1" ? name : `${name}.${apiVersion.replace("/", ".")}`);
  }),
);

export function kindToken({ apiVersion, kind }: Kind): string {
  return kindTokens(apiVersion)(kind);
}

/** An object's subject within its lane: `<kind>.<namespace>.<name>`, with `=` for no namespace. */
export function subjectOf(lane: Lane, kind: Kind, { namespace, name }: ObjectName, shared?: boolean): string {
  // In a host's lane, namespaces have the tenant's names, so the host's own `default` must not pass for the tenant's.
  const hostsOwn = shared && lane.side === "host" ? "=" : "";
  return `${kindToken(kind)}.${hostsOwn}${namespace ? token(namespace) : "="}.${token(name)}`;
}

export function kindTokenOf(subject: string): string {
  return subject.slice(0, subject.indexOf("."));
}

export function subjectsOf(kind: Kind, namespace?: string): string {
  return `${kindToken(kind)}.${namespace ? token(namespace) : "*"}.*`;
}

/**
 * Holds the time at which the list of a kind, or of a kind's token, was complete, in epoch milliseconds.
 * No object's subject begins with `_`.
 */
export function listedSubject(kind: Kind | string): string {
  return `_listed.${typeof kind === "string" ? kind : kindToken(kind)}`;
}

/** Holds a value that changes whenever the lane's state may have lost something. */
export const EPOCH_SUBJECT = "_epoch";

export function isMarker(subject: string): boolean {
  return subject.startsWith("_");
}

/** A JetStream consumer: a function's position in one stream, for one kind. All replicas share it. */
export interface Consumer {
  name: string;
  streamType: StreamType;
  lane: Lane;
  kind: Kind;
}

export function consumerName(reader: string, kind: Kind): string {
  return `${reader}_${kindToken(kind)}`;
}

/** An event, and the lane in which it was stored. */
export interface Published {
  lane: Lane;
  event: CloudEvent;
}
