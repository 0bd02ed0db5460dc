// The part of `ws` that frames messages. Its published types leave it out.
declare module "ws" {
  import { Writable } from "node:stream";

  /** Emits `message`, `ping` and `conclude` for the frames that are written to it. */
  export class Receiver extends Writable {
    constructor(options: { maxPayload: number });
  }

  export const Sender: {
    frame(data: Buffer, options: { opcode: number; fin: boolean; mask: boolean; readOnly: boolean }): Buffer[];
  };
}
