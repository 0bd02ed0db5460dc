// The only folder that knows NATS.

export { type Backlog, backlogsIn } from "./backlog.ts";
export { Bus, type Message } from "./bus.ts";
export { capacityOf, FILL, NO_ROOM, type StreamCapacity } from "./capacity.ts";
export type { Channel } from "./channel.ts";
export { acceptChannels, channelOperation, openChannel } from "./channels.ts";
export {
  ensureConsumer,
  listConsumers,
  type Revision,
} from "./consumers.ts";
export { BusTimeout, BusUnavailable, JetStreamError, unlessFull } from "./errors.ts";
export { untilFirstEvent } from "./first-events.ts";
export { type Extent, type HistoryEntry, HistoryReader } from "./history-reader.ts";
export { LastSeen } from "./last-seen.ts";
export { assertLive, campaign, type Leadership } from "./leadership.ts";
export type { ConsumerInfo } from "./nats.ts";
export type { Pace } from "./pace.ts";
export { type PublishedQuota, publishedQuotaOf } from "./published-quota.ts";
export { type Delivery, pull } from "./pull.ts";
export { type AnswerOptions, answer, ask } from "./relay.ts";
export { collectReports } from "./report.ts";
export { isSameMessage, type State, type Stored } from "./state.ts";
export { deleteStateStream } from "./state-size.ts";
export { overheadOf, StateStream } from "./state-stream.ts";
export type { StoredMessage } from "./stored-message.ts";
export { deleteLane, ensureHistoryStream, replicasOf } from "./streams.ts";
export { tryReserving } from "./try-reserving.ts";
