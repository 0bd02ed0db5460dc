import { ask, type Bus } from "../bus/mod.ts";
import { type Kind, type KubeObject, matchesSelector, type ObjectName, parseSelector } from "../k8s/mod.ts";
import type { Link } from "../policy/mod.ts";
import { linkLane, type Side } from "../protocol/mod.ts";
import { GET, LIST, TOKENS } from "../protocol/operations.ts";
import type { Query } from "../routing/mod.ts";
import type { Peer } from "../runtime/environment.ts";

/** The link's other side, over the relay. */
export function peerOver(bus: Bus, link: Link, side: Side): Peer {
  const lane = linkLane(link, side);
  const clusterId = link.ids[side];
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
