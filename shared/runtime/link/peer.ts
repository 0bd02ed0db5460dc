import { ask, type Bus, GET, LIST, linkLane, TOKENS } from "../../bus/mod.ts";
import {
  type Kind,
  type KubeObject,
  type Link,
  matchesSelector,
  type ObjectName,
  parseSelector,
  type Side,
} from "../../model/mod.ts";
import type { Peer, Query } from "../context/world.ts";

/** The link's other side, over the relay. */
export function peerOver(bus: Bus, link: Link, side: Side): Peer {
  const [lane, clusterId] = [linkLane(link, side), link.ids[side]];
  return {
    async get<T extends KubeObject>(kind: Kind<T>, { namespace, name }: ObjectName): Promise<T | undefined> {
      return (await ask(bus, lane, GET, { clusterId, kind, name: { namespace, name } })).object as T | undefined;
    },
    async list<T extends KubeObject>(kind: Kind<T>, { labelSelector = "", ...query }: Query): Promise<T[]> {
      const selector = parseSelector(labelSelector);
      const objects = (await ask(bus, lane, LIST, { clusterId, kind, ...query })) as T[];
      return objects.filter(({ metadata }) => matchesSelector(selector, metadata.labels));
    },
    tokens({ metadata: { namespace = "", name, uid = "" } }) {
      return ask(bus, lane, TOKENS, { namespace, name, uid });
    },
  };
}
