import {
  isAmong,
  isKind,
  type Kind,
  NAMESPACE,
  type Namespace,
  NODE,
  POD,
  sameJson,
  sameKind,
} from "../../../shared/k8s/mod.ts";
import { coversNamespace, homeOf, type LinkConfig, lends, tenantOfClusterScoped } from "../../../shared/policy/mod.ts";
import {
  type CloudEvent,
  clusterLane,
  clusterOf,
  type Lane,
  linkLane,
  NODE_USAGE,
  SIDES,
  type Side,
} from "../../../shared/protocol/mod.ts";
import { consumersOf, type Instance, instancesOf, runsPerLink, sideOf } from "../../../shared/routing/mod.ts";
import type { LoadedFunction } from "../../hosting/load-functions.ts";
import { isClusterWide } from "../history/mod.ts";

/** An event as one lane has it. */
export interface Placed {
  lane: Lane;
  event: CloudEvent;
}

/** Where events would have gone had the function been running, whether it was or not. */
export class Routes {
  readonly fn: LoadedFunction;
  readonly links: LinkConfig[];
  readonly instances: Instance[];
  readonly #woken = new Map<string, Instance[]>();
  /** By `<cluster>/<name>`, as the events so far have shown them. */
  readonly #namespaces = new Map<string, Namespace>();

  /** With `clusters`, the function works only at their sites. */
  constructor(fn: LoadedFunction, links: LinkConfig[], clusters?: string[]) {
    this.fn = fn;
    this.links = links;
    this.instances = instancesOf(fn, links).filter(({ cluster }) => clusters?.includes(cluster) ?? true);
    for (const instance of this.instances) {
      for (const { lane, kind } of consumersOf(instance)) {
        this.#woken.set(topic(lane, kind), [...(this.#woken.get(topic(lane, kind)) ?? []), instance]);
      }
    }
  }

  /** The history has an event of a whole cluster once, and it is copied here to the links that would have asked. */
  placesOf(event: CloudEvent): Placed[] {
    const cluster = clusterOf(event);
    const ends = SIDES.flatMap((side) =>
      this.links.flatMap((link) => (link[side] === cluster ? [{ link, side }] : [])),
    );
    if (!isClusterWide(event)) {
      return ends.flatMap(({ link, side }) =>
        link.name === event.link ? [{ lane: linkLane(link, side), event }] : [],
      );
    }
    if (isKind(NAMESPACE, event.data)) this.#namespaces.set(`${cluster}/${event.subject}`, event.data);
    const { link: _link, shared: _shared, ...original } = event;
    const copies = ends
      .filter(({ link, side }) => this.#isCopied(event, link, side) && this.#covers(event, link, side))
      .map(
        ({ link, side }): Placed => ({
          lane: linkLane(link, side),
          event: { ...event, link: link.name, shared: true },
        }),
      );
    return [{ lane: clusterLane(cluster), event: original }, ...copies];
  }

  instancesWokenBy({ lane, event }: Placed): Instance[] {
    if (event.shared && !runsPerLink(this.fn.definition)) return [];
    return this.#woken.get(topic(lane, event.data)) ?? [];
  }

  /** Where no event has shown a namespace's labels, it is covered if the event did go to a link with that selector. */
  #covers({ data, link: sentTo }: CloudEvent, link: LinkConfig, side: Side): boolean {
    if (side === "host") return (tenantOfClusterScoped(data) ?? link.tenant) === link.tenant;
    const name = homeOf(data, data.metadata);
    if (!name || !link.pods.namespaces) return true;
    const namespace = this.#namespaces.get(`${link.tenant}/${name}`);
    if (namespace) return coversNamespace(link, namespace);
    return sameJson(this.links.find((each) => each.name === sentTo)?.pods.namespaces, link.pods.namespaces);
  }

  #isCopied({ data }: CloudEvent, link: LinkConfig, side: Side): boolean {
    const { definition } = this.fn;
    if (!runsPerLink(definition) || isAmong([POD, NODE_USAGE], data)) return false;
    if (side === "tenant" && sameKind(NAMESPACE, data)) return true;
    if (isKind(NODE, data) && !(side === "host" && sideOf(definition) === "tenant" && lends(link, data) === true)) {
      return false;
    }
    return definition.on.some((each) => each.side === side && sameKind(each, data) && !each.linkOnly);
  }
}

function topic({ id }: Lane, { apiVersion, kind }: Kind): string {
  return `${id} ${apiVersion} ${kind}`;
}
