import {
  type Kind,
  type KubeObject,
  keyOf,
  type LinkContext,
  messageOf,
  type ObjectName,
  type Pod,
  type ReadOptions,
} from "podferry";
import type { PodSpec } from "podferry/k8s";
import { COPY_RECEIPT, type CopyReceipt, REFERENCE } from "podferry/policy";
import { expect, test } from "vitest";
import { MOST_CONFIGS } from "../../shared/policy/mod.ts";
import { type ObjectSet, type Reference, SERVICE_SET } from "../../shared/protocol/mod.ts";
import { NOW, sampleLink, samplePod } from "../../test/support/samples.ts";
import { awaitedConfigs, awaitedCopy } from "./dependencies.ts";

const after = (seconds: number): string => new Date(NOW.getTime() + seconds * 1000).toISOString();
const podWith = (spec: Partial<PodSpec>): Pod => samplePod({ metadata: { creationTimestamp: after(0) }, spec });
const services = (fields: Partial<ObjectSet> = {}) => ({ ...SERVICE_SET, metadata: { name: "shop" }, ...fields });
const uses = { unpatched: [], patched: [] };

/** The Reference of a ConfigMap, and its receipt. */
function onBus(name: string, reference: Partial<Reference>, receipt: Partial<CopyReceipt>): KubeObject[] {
  const metadata = { namespace: "shop", name: `configmap.${name}` };
  return [{ ...REFERENCE, metadata, uses, ...reference } as KubeObject, { ...COPY_RECEIPT, metadata, ...receipt }];
}

function naming(names: string[], optional = false): Pod {
  return podWith({
    containers: [{ name: "app", envFrom: names.map((name) => ({ configMapRef: { name, optional } })) }],
  });
}

/** Asks with these objects on the bus and none in the clusters, and counts what that costs. */
async function ask(pod: Pod, objects: KubeObject[], { seconds = 1, awaited = awaitedCopy } = {}) {
  const state = new Map([services(), ...objects].map((each) => [`${each.kind} ${keyOf(each.metadata)}`, each]));
  const cost = { busReads: 0, apiReads: 0, emitted: [] as KubeObject[], retracted: [] as string[] };
  const side = {
    async get({ kind }: Kind, name: ObjectName, options?: ReadOptions) {
      cost[options?.from === "live" ? "apiReads" : "busReads"]++;
      return { object: state.get(`${kind} ${keyOf(name)}`) };
    },
  };
  const context = {
    link: sampleLink(),
    now: new Date(after(seconds)),
    tenant: side,
    host: side,
    emit: async (object: KubeObject) => void cost.emitted.push(object),
    retract: async (_kind: Kind, { name }: ObjectName) => void cost.retracted.push(name),
  };
  const outcome = await awaited(pod, context as unknown as LinkContext).catch((error) => ({
    waitingFor: `${error.reason}: ${messageOf(error)}`,
    until: error.until,
  }));
  return { answer: outcome?.waitingFor ?? outcome, until: outcome?.until, ...cost };
}

test.each<[Partial<CopyReceipt>, boolean]>([
  [{ version: "9", asOf: after(-60) }, true],
  [{ version: "8", asOf: after(1) }, true],
  [{ version: "8", asOf: after(0.5) }, false],
  [{ version: "8" }, false],
  [{ version: "", failure: "try later" }, false],
])("while the newest version is 9, the receipt %j releases a pod: %s", async (receipt, isReleased) => {
  const forServices = [services({ version: "9" }), { ...COPY_RECEIPT, metadata: { name: "shop" }, ...receipt }];
  expect((await ask(podWith({}), forServices)).answer === undefined).toBe(isReleased);
  expect((await ask(naming(["a"]), onBus("a", { version: "9" }, receipt))).answer === undefined).toBe(isReleased);
});

test.each([
  ["the Services", podWith({}), [services({ version: "9" })], { name: "shop" }],
  [
    "a ConfigMap",
    naming(["a"]),
    onBus("a", { version: "9" }, { version: "8" }),
    { namespace: "shop", name: "configmap.a" },
  ],
  ["a missing ConfigMap", naming(["a"]), onBus("a", {}, {}), { namespace: "shop", name: "configmap.a" }],
])("a pod that waits for %s is woken by the receipt", async (_what, pod, objects, name) => {
  expect((await ask(pod, objects)).until).toEqual({ kind: COPY_RECEIPT, name });
});

test("a pod that comes ahead of the news that its namespace is in use waits for the Services", async () => {
  expect((await ask(podWith({}), [services({ idle: { version: "9" } })])).answer).toMatch(/Services/);
});

test("an empty copy does not release a pod that needs the contents", async () => {
  const { answer } = await ask(naming(["a"]), onBus("a", { version: "9" }, { asOf: after(5), uses: ["reserved"] }));
  expect(answer).toBe("ConfigMap a to be copied");
});

test("a pod that can do without an object waits until its name is reserved", async () => {
  const pod = naming(["a"], true);
  expect((await ask(pod, onBus("a", {}, { uses: ["reserved"] }))).answer).toBeUndefined();
  expect(await ask(pod, onBus("a", {}, { uses: ["required"] }))).toMatchObject({
    answer: "ConfigMap a to be copied",
    retracted: [],
  });
  const ofOlderTenant = await ask(pod, onBus("a", { uses: undefined }, { uses: ["required"] }));
  expect([ofOlderTenant.answer, ofOlderTenant.retracted]).toEqual(["ConfigMap a to be copied", ["configmap.a"]]);
});

test("a pod that has waited long says for what, and why", async () => {
  const objects = onBus("a", { version: "9" }, { version: "", failure: "the webhook is down" });
  expect((await ask(naming(["a"]), objects, { seconds: 5 })).emitted).toEqual([]);
  expect((await ask(naming(["a"]), objects, { seconds: 11 })).emitted).toMatchObject([
    {
      reason: "WaitingForCopy",
      message: "the pod waits for ConfigMap a to be copied to east, which answers: the webhook is down",
    },
  ]);
});

const many = Array.from({ length: 1000 }, (_, index) => `c${index}`);

test("a retry for 1,000 missing ConfigMaps costs a few reads", async () => {
  const { answer, busReads, apiReads } = await ask(
    naming(many),
    many.flatMap((name) => onBus(name, {}, {})),
  );
  expect(answer).toMatch(/^MissingReference: .*ConfigMap c0,/);
  expect([busReads, apiReads]).toEqual([31, 2]);
});

test("so does a retry for the last of 1,000", async () => {
  const version = (name: string) => ({ version: name === "c999" ? undefined : "1" });
  const objects = many.flatMap((name) => onBus(name, version(name), version(name)));
  const { answer: message } = await ask(naming(many), objects);
  expect(await ask({ ...naming(many), status: { message } }, objects)).toMatchObject({ answer: message, busReads: 31 });
});

test("100 optional ones that are missing cost a few requests", async () => {
  const objects = many.flatMap((name) => onBus(name, {}, { uses: ["reserved"] }));
  expect(await ask(naming(many.slice(0, 100), true), objects)).toMatchObject({ answer: undefined, apiReads: 8 });
});

test("a pod past the limit is refused before anything is read", async () => {
  const pod = naming(Array.from({ length: MOST_CONFIGS + 1 }, (_, index) => `c${index}`));
  const { answer, busReads } = await ask(pod, []);
  expect([answer, busReads]).toEqual([expect.stringMatching(/^TooLarge: .*more than 2000/), 0]);
});

test("a name that cannot exist is never looked up, and is cut short", async () => {
  const name = "a".repeat(5000);
  expect(await ask(naming([name], true), [])).toMatchObject({ answer: undefined, busReads: 1, apiReads: 0 });
  expect((await ask(naming([name]), [])).answer).toMatch(/^MissingReference: the pod needs ConfigMap a{40}… /);
});

test("a missing ConfigMap in a volume that nothing mounts holds up only a debugger that mounts it", async () => {
  const pod = podWith({ volumes: [{ name: "v", configMap: { name: "a" } }] });
  const objects = [pod, ...onBus("a", {}, { uses: ["reserved"] })];
  const debugging = async (volumeMounts: { name: string; mountPath: string }[]) => {
    const spec = { containers: [], ephemeralContainers: [{ name: "debug", volumeMounts }] };
    return (await ask({ ...pod, spec }, objects, { awaited: awaitedConfigs })).answer;
  };
  expect([(await ask(pod, objects)).answer, await debugging([])]).toEqual([undefined, undefined]);
  expect(await debugging([{ name: "v", mountPath: "/v" }])).toMatch(/^MissingReference/);
});

test("a pod is not given the last contents of a deleted object, even where it could do without", async () => {
  const { answer } = await ask(naming(["a"], true), onBus("a", {}, { hasLastContents: true }));
  expect(answer).toMatch(/^MissingReference: ConfigMap a is deleted/);
});

test("a pod with over 100 optional names is refused before any is looked up", async () => {
  const names = Array.from({ length: 101 }, (_, index) => `missing-${index}`);
  expect(await ask(naming(names, true), [])).toMatchObject({
    answer: expect.stringMatching(/^TooLarge.*101/),
    busReads: 0,
  });
});
