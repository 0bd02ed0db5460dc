/** How a delivery is answered. */
export interface Ack {
  ack(): void;
  /** Has it delivered again, to any replica. */
  again(delayMs: number): void;
  isRepeat?(): boolean;
}

export const NO_ACK: Ack = { ack() {}, again() {} };

/** For an event that wakes several keys: it is acknowledged when all are done, and comes again when the first needs it. */
export function jointAck(ack: Ack, keys: number): Ack {
  let open = keys;
  let soonestMs = Number.POSITIVE_INFINITY;
  const settle = (delayMs = Number.POSITIVE_INFINITY): void => {
    soonestMs = Math.min(soonestMs, delayMs);
    open--;
    if (open > 0) return;
    if (Number.isFinite(soonestMs)) ack.again(soonestMs);
    else ack.ack();
  };
  return { ack: () => settle(), again: settle, isRepeat: ack.isRepeat };
}
