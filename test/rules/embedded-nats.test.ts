import { expect } from "vitest";
import { acceptsConnections } from "../../infra/lab/mod.ts";
import { test, until } from "../support/mod.ts";

test.for(["SIGTERM", "SIGKILL"] as const)(
  "the embedded NATS does not outlive up after %s",
  async (signal, { scene: open }) => {
    const scene = await open({ config: { nats: undefined } });
    const up = scene.up();
    await until("it works", () => scene.mirror());
    const port = Number(/started nats-server on 127\.0\.0\.1:(\d+)/.exec(up.output())?.[1]);
    expect(await acceptsConnections(port)).toBe(true);

    expect(await up.stop(signal)).toMatchObject(signal === "SIGTERM" ? { code: 0 } : { signal });
    await until("the server has gone", async () => !(await acceptsConnections(port)));
  },
);
