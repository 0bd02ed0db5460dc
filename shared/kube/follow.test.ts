import { expect, onTestFinished, test, vi } from "vitest";
import { failure, json, type MockCluster, mockCluster, type Reply, silence } from "../../test/support/mock-cluster.ts";
import { type Kind, POD } from "../k8s/mod.ts";
import { follow } from "./mod.ts";

const pauses = vi.hoisted((): number[] => []);
vi.mock("node:timers/promises", () => ({ setTimeout: async (milliseconds: number) => pauses.push(milliseconds) }));

const object = (name: string, resourceVersion = "1") => ({ metadata: { name, resourceVersion } });
const event = (type: string, name: string, version: string) => ({ type, object: object(name, version) });

function page(resourceVersion: string, names: string[], token?: string): Reply {
  return json({ metadata: { resourceVersion, continue: token }, items: names.map((name) => object(name)) });
}

function watch(ending: "ends" | "breaks" | "stays", ...events: object[]): Reply {
  return (response) => {
    response.flushHeaders();
    const lines = events.map((each) => `${JSON.stringify(each)}\n`).join("");
    if (ending === "ends") response.end(lines);
    else response.write(`${lines}{"type":`, () => ending === "breaks" && response.destroy());
  };
}

/** Follows until the test ends, and resolves once the observer has been told exactly this. */
async function expectCalls(
  cluster: MockCluster,
  expected: string[],
  { kind = POD as Kind, silenceMs = undefined as number | undefined, calls = [] as string[] } = {},
): Promise<void> {
  const stop = new AbortController();
  const following = follow(
    cluster.connect(),
    kind,
    { signal: stop.signal, silenceMs },
    {
      listing: () => calls.push("listing"),
      changed: ({ metadata }) => calls.push(`+${metadata.name}`),
      deleted: ({ metadata }) => calls.push(`-${metadata.name}`),
      listed: () => calls.push("listed"),
      watching: () => calls.push("watching"),
      failed: (error) => calls.push(error.constructor.name),
    },
  );
  onTestFinished(() => {
    stop.abort();
    return following;
  });
  await expect.poll(() => calls, { timeout: 10_000 }).toEqual(expected);
}

function parameter({ received }: MockCluster, name: string): (string | null)[] {
  return received.map(({ url }) => url.searchParams.get(name));
}

test("a watch resumes from the list, the last event or the last bookmark", async () => {
  const cluster = await mockCluster(
    page("5", ["a", "b"]),
    watch("ends", event("ADDED", "c", "6"), event("DELETED", "a", "7")),
    watch("ends", event("BOOKMARK", "", "9")),
    watch("stays"),
  );
  await expectCalls(cluster, ["listing", "+a", "+b", "listed", "watching", "+c", "-a", "watching", "watching"]);
  expect(parameter(cluster, "resourceVersion")).toEqual([null, "5", "7", "9"]);
  expect(parameter(cluster, "allowWatchBookmarks").at(-1)).toBe("true");
  expect(Number(parameter(cluster, "timeoutSeconds").at(-1))).toBeGreaterThan(60);
});

test("news passes a long list, and the list's older word on it is left out", async () => {
  const news = watch("stays", event("ADDED", "new", "6"), event("MODIFIED", "b", "7"), event("DELETED", "c", "8"));
  const calls: string[] = [];
  const lastPage: Reply = (...args) =>
    void vi.waitUntil(() => calls.includes("-c"), 10_000).then(() => page("5", ["b", "c", "d"])(...args));
  const cluster = await mockCluster(page("5", ["a"], "more"), news, lastPage, watch("stays"));
  const expected = ["listing", "+a", "watching", "+new", "+b", "+c", "-c", "+d", "listed", "watching"];
  await expectCalls(cluster, expected, { calls });
  expect(parameter(cluster, "continue")).toEqual([null, null, "more", null]);
  expect(parameter(cluster, "resourceVersion")).toEqual([null, "5", null, "8"]);
});

test("a long list goes on if the watch beside it is refused", async () => {
  const cluster = await mockCluster(
    page("5", ["a"], "more"),
    failure(410, "Expired"),
    page("5", ["b"]),
    watch("stays"),
  );
  await expectCalls(cluster, ["listing", "+a", "+b", "listed", "watching"]);
  expect(parameter(cluster, "resourceVersion").at(-1)).toBe("5");
});

const tooLarge = failure(504, "Timeout", "Timeout: Too large resource version: 5, current: 2", { "retry-after": "1" });

test.each<[string, Reply[], string[]]>([
  ["a 410", [failure(410, "Expired")], []],
  ["a 410 event", [watch("stays", { type: "ERROR", object: { code: 410 } })], ["watching"]],
  ["a version that is too large", [tooLarge], []],
  ["a cluster restored during a break", [watch("breaks"), tooLarge], ["watching", "UnreachableError"]],
])("%s leads to a new list", async (_case, replies, calls) => {
  const cluster = await mockCluster(page("5", ["a"]), ...replies, page("2", ["b"]), watch("stays"));
  await expectCalls(cluster, ["listing", "+a", "listed", ...calls, "listing", "+b", "listed", "watching"]);
});

test.each([
  ["an expired continue token", failure(410, "Expired"), []],
  ["a failed page", failure(500, "InternalError"), ["ApiError"]],
])("half a list is not called complete after %s", async (_case, reply, calls) => {
  const cluster = await mockCluster(page("5", ["a"], "more"), watch("stays"), reply, page("8", ["b"]), watch("stays"));
  await expectCalls(cluster, ["listing", "+a", "watching", ...calls, "listing", "+b", "listed", "watching"]);
  expect(parameter(cluster, "continue")[3]).toBeNull();
});

test.each([
  ["breaks", undefined],
  ["stays", 500],
] as const)("a watch that %s in the middle of a line is replaced without a new list", async (ending, silenceMs) => {
  const cluster = await mockCluster(page("5", []), watch(ending, event("ADDED", "a", "6")), page("6", ["a"]), silence);
  await expectCalls(cluster, ["listing", "listed", "watching", "+a", "UnreachableError"], { silenceMs });
  await expect.poll(() => parameter(cluster, "watch")).toEqual([null, "true", null, "true"]);
  expect(parameter(cluster, "resourceVersion").at(-1)).toBe("6");
});

test("watches that end at once are spaced out, up to three seconds", async () => {
  pauses.length = 0;
  const cluster = await mockCluster(page("5", []), ...Array(10).fill(watch("ends")), watch("stays"));
  await expectCalls(cluster, ["listing", "listed", ...Array(11).fill("watching")]);
  expect(pauses).toHaveLength(9);
  expect(pauses.at(-1)).toBeGreaterThanOrEqual(1500);
  expect(Math.max(...pauses)).toBeLessThanOrEqual(3000);
});

test("a kind is awaited, and an abort does not wait for a silent discovery", async () => {
  const cluster = await mockCluster(failure(404, "NotFound"), json({ resources: [] }), silence);
  const kind = { apiVersion: "example.test/v1", kind: "Widget" };
  await expectCalls(cluster, ["UnknownKindError", "UnknownKindError"], { kind });
});
