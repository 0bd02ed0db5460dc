import { relaySubject, streamName } from "../../../shared/protocol/mod.ts";
import type { LinkEnd } from "../../../shared/routing/mod.ts";

/** A subject on which one site answers another. */
export interface Service {
  subject: string;
  /** A request may get many answers. */
  streamed?: boolean;
  /** The importer's own JetStream would answer this subject too, and first, so it is imported under this one. */
  alias?: string;
}

/** All that the other side of a link may ask of this end: reads of its lane, its own consumers there, and the relay. */
export function servicesOf({ lane, peerConsumers }: LinkEnd): Service[] {
  const state = streamName("state", lane);
  const diverted = (call: string): Service => ({ subject: `$JS.API.${call}`, alias: `podferry.peer.${call}` });
  return [
    { subject: relaySubject(lane, ">"), streamed: true },
    { subject: `$JS.API.DIRECT.GET.${state}` },
    { subject: `$JS.API.DIRECT.GET.${state}.>` },
    diverted(`STREAM.MSG.GET.${state}`),
    ...peerConsumers.flatMap(({ streamType, name }) => {
      const consumer = `${streamName(streamType, lane)}.${name}`;
      return [
        diverted(`CONSUMER.INFO.${consumer}`),
        { subject: `$JS.API.CONSUMER.MSG.NEXT.${consumer}`, streamed: true },
        { subject: `$JS.ACK.${consumer}.>` },
      ];
    }),
  ];
}
