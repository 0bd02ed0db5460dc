import type { StateStream, StoredMessage } from "../bus/mod.ts";
import { digest, type Envelope, isDeletion, isMarker } from "../protocol/mod.ts";

/** An object that a bridge has published. */
export interface PublishedVersion {
  sequence: number;
  uid?: string;
  /** A digest of the object. */
  version: string;
  /** Of its event, in bytes. */
  size: number;
}

/** An event's data comes last, so that its text is put in and taken out with no parsing. */
const DATA = ',"data":';

/** What a state stream holds of its bridge's objects. A new leader learns that by reading the stream, and then keeps it up to date. */
export class PublishedVersions {
  readonly bySubject = new Map<string, PublishedVersion>();
  /** Whether `load` has removed anything that was no event, and that may have taken an object's place. */
  hadJunk = false;
  readonly #stream: StateStream;
  /** Until `load` ends: the subjects that are being written, of which its view may be out of date. */
  #lookedUp?: Set<string> = new Set();

  constructor(stream: StateStream) {
    this.#stream = stream;
  }

  async load(signal: AbortSignal): Promise<void> {
    await this.#stream.readAll(async (stored) => {
      if (!this.#lookedUp?.has(stored.subject)) await this.#learn(stored);
    }, signal);
    this.#lookedUp = undefined;
  }

  /** For a subject that is about to be written. It need not wait for `load`. */
  async lookUp(subject: string): Promise<PublishedVersion | undefined> {
    if (!this.#lookedUp) return this.bySubject.get(subject);
    const stored = await this.#stream.read(subject);
    this.#lookedUp?.add(subject);
    this.bySubject.delete(subject);
    if (stored) await this.#learn(stored);
    return this.bySubject.get(subject);
  }

  async #learn(stored: StoredMessage): Promise<void> {
    const { subject, sequence, size } = stored;
    if (isMarker(subject)) return;
    const { event } = stored;
    if (!event) {
      await this.#stream.remove(sequence);
      this.hadJunk = true;
    } else if (isDeletion(event)) {
      this.#stream.removeLater(subject, sequence);
    } else if (event.emitter === undefined) {
      this.bySubject.set(subject, {
        sequence,
        size,
        uid: event.data.metadata.uid,
        version: versionOf(dataOf(stored.text)),
      });
    }
  }
}

export function versionOf(json: string): string {
  return digest(json, 12);
}

export function eventText(envelope: Envelope, json: string): string {
  return `${JSON.stringify(envelope).slice(0, -1)}${DATA}${json}}`;
}

function dataOf(event: string): string {
  return event.slice(event.indexOf(DATA) + DATA.length, -1);
}
