import { expect, test } from "vitest";
import { named, namespaceOf, WIDGET } from "../../../test/support/pipeline.ts";
import { sampleLink } from "../../../test/support/samples.ts";
import { TIMERS } from "../../policy/mod.ts";
import { linkLane, subjectOf } from "../../protocol/mod.ts";
import { reconcile } from "../../runtime/mod.ts";
import { MemoryLink } from "../../testing/memory-link.ts";
import { defineSync } from "./define-sync.ts";

test("a copy that another replica has made, and that the host's watch has not shown, is looked at again", async () => {
  const link = sampleLink();
  const memory = new MemoryLink(
    link,
    [named("widgets", defineSync({ kind: WIDGET, from: "tenant" }))],
    () => new Date(),
  );
  const environment = memory.environmentFor(memory.instances[0]);
  const lane = linkLane(link, "host");
  const hostState = Object.assign(environment.state(lane), { remembersSince: async () => 0 });
  const metadata = { namespace: "shop", name: "w" };
  memory.put("tenant", namespaceOf("shop"));
  const [{ event }] = memory.put("tenant", { ...WIDGET, metadata, spec: {} });
  const call = async () => (await reconcile(environment, { key: "shop/w", event })).outcome;

  await call();
  expect(await call()).toBeUndefined();
  hostState.remove(subjectOf(lane, WIDGET, metadata));
  expect(await call()).toEqual({ againInMs: TIMERS.unwatchedRecheckMs });
});
