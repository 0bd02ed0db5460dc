import { randomUUID } from "node:crypto";
import {
  type AnyObject,
  ApiError,
  isAmong,
  type Kind,
  type KubeObject,
  NAMESPACE,
  NODE,
  type ObjectName,
  POD,
} from "../../../shared/k8s/mod.ts";
import { homeOf, hostNamespace, inNamespace, ownerOf } from "../../../shared/policy/mod.ts";
import {
  type Change,
  clusterLane,
  envelopeOf,
  isDeletion,
  LABEL,
  type Lane,
  lanesOf,
  linkLane,
  subjectsOf,
} from "../../../shared/protocol/mod.ts";
import type { Cluster, Query } from "../../../shared/runtime/mod.ts";
import type { PatchOptions } from "../../../shared/sdk/mod.ts";
import { filterFor, mergeJson, patched } from "../../../shared/testing/memory/mod.ts";
import type { Past } from "./past.ts";
import type { Routes } from "./routes.ts";

/** A cluster as its lanes showed it. A write stands until the recording next tells of that object. */
export class RecordedCluster implements Cluster {
  readonly #name: string;
  readonly #past: Past;
  readonly #routes: Routes;
  readonly #lanes: Lane[];

  constructor(name: string, past: Past, routes: Routes) {
    this.#name = name;
    this.#past = past;
    this.#routes = routes;
    this.#lanes = lanesOf(routes.links, [name]);
  }

  /** With no API to ask, an object that is given no namespace is taken to need none. */
  async resource(): Promise<{ namespaced: boolean }> {
    return { namespaced: false };
  }

  async get<T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<T | undefined> {
    return (await this.#find(kind, name))?.object as T | undefined;
  }

  async list<T extends KubeObject>(kind: Kind<T>, query: Query): Promise<T[]> {
    const [objects, isWanted] = [[] as KubeObject[], filterFor(query)];
    for (const lane of this.#lanes) {
      for await (const { event } of this.#past.state(lane).scan(subjectsOf(kind))) {
        if (event && !event.shared && !isDeletion(event)) objects.push(underRealName(lane, event.data));
      }
    }
    return objects.filter(isWanted) as T[];
  }

  async create(object: KubeObject): Promise<void> {
    const { kind, metadata } = object;
    if (await this.#find(object, metadata)) {
      throw new ApiError(409, "AlreadyExists", `${kind} "${metadata.name}" already exists`);
    }
    if (metadata.name) this.#keep(object, "changed");
  }

  async apply(object: KubeObject): Promise<KubeObject> {
    const found = await this.#find(object, object.metadata);
    return this.#keep(mergeJson(found?.object, object) as KubeObject, "changed", found?.lane);
  }

  async patch<T extends KubeObject>(seen: T, patch: object, options: PatchOptions): Promise<T> {
    const found = await this.#find(seen, seen.metadata);
    return this.#keep(patched(seen as KubeObject as AnyObject, patch, options), "changed", found?.lane) as T;
  }

  /** A pod outlives its deletion by its grace period, and the recording tells when it went. */
  async delete(seen: KubeObject, { gracePeriodSeconds }: { gracePeriodSeconds?: number }): Promise<void> {
    const { lane } = (await this.#find(seen, seen.metadata)) ?? {};
    const lingers = isAmong([POD, NAMESPACE], seen) && gracePeriodSeconds !== 0;
    const ending = { deletionTimestamp: new Date(0).toISOString(), deletionGracePeriodSeconds: gracePeriodSeconds };
    this.#keep({ ...seen, metadata: { ...seen.metadata, ...ending } }, lingers ? "changed" : "deleted", lane);
  }

  async #find(kind: Kind, name: ObjectName): Promise<{ lane: Lane; object: KubeObject } | undefined> {
    for (const lane of this.#lanes) {
      const inLane = lane.side === "host" ? await this.#inTenantNames(lane, kind, name) : name;
      const event = inLane && this.#past.read(lane, kind, inLane)?.event;
      if (event && !isDeletion(event)) return { lane, object: underRealName(lane, event.data) };
    }
    return undefined;
  }

  /** A host namespace has the tenant's name for it in its own, unless that was cut short. */
  async #inTenantNames(lane: Lane, kind: Kind, name: ObjectName): Promise<ObjectName | undefined> {
    const [tenant, real] = [tenantOf(lane), homeOf(kind, name)];
    if (!real?.startsWith(`${tenant}-`.slice(0, 56))) return undefined;
    const fits = (home: string): boolean => hostNamespace(tenant, home) === real;
    const renamed = (home: string): ObjectName => inNamespace({ ...kind, metadata: name }, home).metadata;
    const middle = real.slice(tenant.length + 1, -7);
    if (fits(middle)) return renamed(middle);
    for await (const { event } of this.#past.state(lane).scan(subjectsOf(NAMESPACE))) {
      if (event && fits(event.subject)) return renamed(event.subject);
    }
    return undefined;
  }

  #keep(written: KubeObject, change: Change, found?: Lane): KubeObject {
    const object = { ...written, metadata: { uid: randomUUID(), resourceVersion: "0", ...written.metadata } };
    const lane = found ?? this.#laneFor(object);
    const home = lane.side === "host" ? ownerOf(object)?.namespace : undefined;
    const data = (home ? inNamespace(object, home) : object) as AnyObject;
    const envelope = envelopeOf(data, change, { cluster: this.#name, link: lane.link, time: new Date(0) });
    for (const placed of this.#routes.placesOf({ ...envelope, data })) this.#past.store(placed, true);
    return object;
  }

  #laneFor(object: KubeObject): Lane {
    const mirrored = isAmong([NODE], object) && object.metadata.labels?.[LABEL.host];
    const name = mirrored ? `${this.#name}:${mirrored}` : `${ownerOf(object)?.tenant}:${this.#name}`;
    const link = this.#routes.links.find((each) => each.name === name);
    return link ? linkLane(link, mirrored ? "tenant" : "host") : clusterLane(this.#name);
  }
}

function tenantOf({ link = "" }: Lane): string {
  return link.slice(0, link.indexOf(":"));
}

function underRealName(lane: Lane, object: KubeObject): KubeObject {
  const home = lane.side === "host" && homeOf(object, object.metadata);
  return home ? inNamespace(object, hostNamespace(tenantOf(lane), home)) : object;
}
