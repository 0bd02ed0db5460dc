import { messageOf } from "../../../shared/diagnostics/mod.ts";
import { type CloudEvent, Refusal } from "../../../shared/protocol/mod.ts";
import type { Post } from "../../../shared/routing/mod.ts";
import { invoke, type World } from "../../../shared/runtime/mod.ts";
import { originOf } from "../../hosting/modules/mod.ts";
import type { Placed, Routes } from "./routes.ts";
import type { Write, WriteListener } from "./writes.ts";

export interface WakeUp {
  post: Post;
  key: string;
  event: CloudEvent;
}

/** Makes the world of a call. All writes in it must be told. */
export type Stage = (post: Post, tell: WriteListener) => World;

export interface Audience {
  onWrite(write: Write, cause: WakeUp): Promise<void>;
  onFailure(cause: WakeUp, message: string): void;
}

/** Calls a function, one key at a time, and keeps count. */
export class Calls {
  readonly counts = { calls: 0, writes: 0, failures: 0 };
  /** The keys whose last call waited or was refused, by `idOf`. */
  readonly unsettled = new Map<string, WakeUp & { why: string }>();
  readonly #routes: Routes;
  readonly #audience: Audience;
  readonly #worlds = new Map<Post, World>();
  readonly #stage: Stage;
  #current?: WakeUp;

  constructor(routes: Routes, stage: Stage, audience: Audience) {
    this.#routes = routes;
    this.#stage = stage;
    this.#audience = audience;
  }

  wakeUpsOf(placed: Placed): WakeUp[] {
    const { definition } = this.#routes.fn;
    return this.#routes.postsWokenBy(placed).flatMap((post) => {
      const event = post.link ? { ...placed.event, link: post.link.name } : placed.event;
      try {
        const keys = definition.keys?.(event, this.#worldOf(post).link) ?? [event.subject];
        return [...new Set(keys)].map((key) => ({ post, key, event }));
      } catch (error) {
        this.#fail({ post, key: event.subject, event }, error);
        return [];
      }
    });
  }

  async call(wakeUp: WakeUp): Promise<void> {
    this.counts.calls++;
    this.#current = wakeUp;
    this.unsettled.delete(idOf(wakeUp));
    const leave = (why: string): void => void this.unsettled.set(idOf(wakeUp), { ...wakeUp, why });
    try {
      const { outcome } = await invoke(this.#worldOf(wakeUp.post), wakeUp.key, wakeUp.event);
      if (this.#routes.fn.endpoint) await this.#tell({ verb: "post", object: wakeUp.event.data });
      if (outcome && "waitingFor" in outcome) leave(`waits for ${outcome.waitingFor}`);
    } catch (error) {
      if (error instanceof Refusal) leave(`is refused: ${error.message}`);
      else this.#fail(wakeUp, error);
    }
  }

  /** Tells of a write that the current call has made. */
  readonly #tell: WriteListener = (write) => {
    this.counts.writes++;
    return this.#audience.onWrite(write, this.#current as WakeUp);
  };

  #fail(wakeUp: WakeUp, error: unknown): void {
    this.counts.failures++;
    const origin = originOf(error);
    this.#audience.onFailure(wakeUp, `${messageOf(error)}${origin ? ` (${origin})` : ""}`);
  }

  #worldOf(post: Post): World {
    const world = this.#worlds.get(post) ?? this.#stage(post, this.#tell);
    this.#worlds.set(post, world);
    return world;
  }
}

export function idOf({ post, key }: WakeUp): string {
  return `${post.link?.name ?? post.cluster} ${key}`;
}
