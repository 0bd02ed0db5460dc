import { connect } from "nats";
import type { Scene } from "./scene.ts";

/** Every message of every stream, as text. */
export async function allStreams({ nats }: Scene): Promise<string> {
  const connection = await connect({ servers: nats.url });
  const { streams } = await connection.jetstreamManager();
  const texts: string[] = [];
  for await (const { config, state } of streams.list()) {
    // State has gaps where a message was superseded.
    const read = (seq: number) =>
      streams.getMessage(config.name, { seq }).then(
        (message) => message.string(),
        () => "",
      );
    texts.push(...(await Promise.all(Array.from({ length: state.last_seq }, (_, index) => read(index + 1)))));
  }
  await connection.close();
  return texts.join("\n");
}
