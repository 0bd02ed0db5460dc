import { expect, test } from "vitest";
import { NAMESPACE } from "../../../shared/k8s/mod.ts";
import { envelopeOf, type Origin } from "../../../shared/protocol/mod.ts";
import { Repeats } from "./repeats.ts";

function version(resourceVersion: string, origin: Partial<Origin> = {}) {
  const data = { ...NAMESPACE, metadata: { name: "shop", uid: "u", resourceVersion } };
  return { ...envelopeOf(data, "changed", { cluster: "dev", time: new Date(), ...origin }), data };
}

test("a relist and a link's late copy are repeats, and a new address is none", () => {
  const repeats = new Repeats();
  const copy = { link: "dev:east", shared: true } as const;
  const events = [version("1"), version("2"), version("1", copy), version("2"), version("2", { link: "dev:east" })];
  expect(events.map((event) => repeats.isRepeat(event))).toEqual([false, false, true, true, false]);
});
