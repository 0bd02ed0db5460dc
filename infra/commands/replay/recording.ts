import { createReadStream, createWriteStream } from "node:fs";
import { open, stat } from "node:fs/promises";
import { join } from "node:path";
import { pipeline as connect } from "node:stream";
import { pipeline } from "node:stream/promises";
import { TextDecoder } from "node:util";
import { createGunzip } from "node:zlib";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { messageOf, UsageError } from "../../../shared/diagnostics/mod.ts";
import { type AnyObject, isDnsLabel, nestingProblem, SECRET, sameKind } from "../../../shared/k8s/mod.ts";
import { type CloudEvent, clusterOf, eventProblem, trim } from "../../../shared/protocol/mod.ts";
import { scratchFolder } from "../../programs/mod.ts";
import { BrokenLine, jsonObjects } from "./json-objects.ts";

/** A file of events, every one of which has been checked. */
export class Recording {
  size = 0;
  readonly clusters = new Set<string>();
  readonly links = new Set<string>();
  readonly #file: string;
  readonly #name: string;

  /** Reads it once through, so that a broken line is found before anything is done. `-` is standard input. */
  static async open(name: string, signal: AbortSignal): Promise<Recording> {
    const recording = new Recording(await rereadable(name, signal), name === "-" ? "standard input" : name);
    for await (const event of recording.#read()) {
      if (signal.aborted) throw new Error("interrupted");
      recording.size++;
      recording.clusters.add(clusterOf(event));
      if (event.link) recording.links.add(event.link);
    }
    return recording;
  }

  private constructor(file: string, name: string) {
    this.#file = file;
    this.#name = name;
  }

  /** What has been appended since it was opened is unchecked, and is left out. */
  async *events(): AsyncGenerator<CloudEvent> {
    let left = this.size;
    for await (const event of this.#read()) {
      if (left === 0) return;
      if (sameKind(SECRET, event.data)) event.data = trim(event.data, true) as AnyObject;
      if (event.time && !/T.*Z$/.test(event.time)) event.time = new Date(event.time).toISOString();
      yield event;
      if (--left === 0) return;
    }
  }

  async *#read(): AsyncGenerator<CloudEvent> {
    try {
      for await (const { value, line } of jsonObjects(textOf(this.#file))) {
        const problem = eventProblem(value) ?? nestingProblem(value) ?? placementProblem(value as CloudEvent);
        if (problem) throw new BrokenLine(line, problem);
        yield value as CloudEvent;
      }
    } catch (error) {
      if (!(error instanceof BrokenLine)) throw unreadable(this.#name, error);
      const fix = 'Mend or remove it: a recording is what "podferry events -o json" prints';
      throw new UsageError(`${this.#name}: line ${error.line} is broken: ${error.message}. ${fix}`);
    }
  }
}

function placementProblem(event: CloudEvent): string | undefined {
  const { link, time } = event;
  if (time !== undefined && (typeof time !== "string" || Number.isNaN(Date.parse(time)))) {
    return "its time is not an RFC 3339 time";
  }
  if (!isDnsLabel(clusterOf(event))) return "its source is not /clusters/<name>, with a DNS label for a name";
  if (link === undefined) return undefined;
  const sides = typeof link === "string" ? link.split(":") : [];
  const isLink = sides.length === 2 && sides[0] !== sides[1] && sides.every(isDnsLabel);
  return isLink && sides.includes(clusterOf(event)) ? undefined : "its link is not <tenant>:<host>, with its source";
}

/** A pipe can be read only once, so it is copied to a file that goes when the process does. */
async function rereadable(name: string, signal: AbortSignal): Promise<string> {
  try {
    const stats = name === "-" ? undefined : await stat(name);
    if (stats?.isFile()) return name;
    if (stats?.isDirectory()) throw new Error("it is a folder");
    const copy = join(scratchFolder("podferry-replay-").path, "recording");
    const source = name === "-" || name === "/dev/stdin" ? process.stdin : createReadStream(name);
    await pipeline(source, createWriteStream(copy), { signal });
    return copy;
  } catch (error) {
    throw unreadable(name, error);
  }
}

function unreadable(name: string, error: unknown): UsageError {
  const cause = (error as NodeJS.ErrnoException).code === "ENOENT" ? "there is no such file" : messageOf(error);
  return new UsageError(`cannot read the recording ${name}: ${cause}`);
}

/** It may be the UTF-16 that PowerShell's `>` makes. */
async function* textOf(file: string): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  for await (const chunk of await bytesOf(file)) {
    decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? "utf-8");
    yield decoder.decode(chunk, { stream: true });
  }
  yield decoder?.decode() ?? "";
}

/** It may be compressed with gzip. */
async function bytesOf(file: string): Promise<AsyncIterable<Buffer>> {
  const handle = await open(file);
  const { buffer } = await handle.read(Buffer.alloc(2), 0, 2, 0).finally(() => handle.close());
  const stored = createReadStream(file);
  // A failure reaches whoever reads the result.
  return buffer.toString("hex") === "1f8b" ? connect(stored, createGunzip(), () => {}) : stored;
}
