import { pathToFileURL } from "node:url";
import { freePort } from "../../infra/programs/mod.ts";
import { CONFIG_MAP } from "../../shared/k8s/mod.ts";
import { test, until } from "../support/mod.ts";

/** Each ConfigMap's name asks for one misdeed, and none but the last has a frame of the module in its stack. */
const unruly = (closedPort: number): string => `import { connect, createServer } from "node:net";
import { exit } from "node:process";
const misdeeds = {
  timer: () => setTimeout(() => { throw "from a timer"; }),
  promise: () => Promise.reject(Object.create(null)),
  socket: () => connect(${closedPort}, "127.0.0.1"),
  accepted() {
    const server = createServer((socket) => socket.write("hello")).listen(0, "127.0.0.1", () => {
      const client = connect(server.address().port, "127.0.0.1").on("data", () => client.resetAndDestroy());
    });
  },
  unawaited: ({ target }) => target.create({ apiVersion: "v1", kind: "Nonesuch", metadata: { name: "x" } }),
  warning: () => process.emitWarning("mind the gap"),
  exit: () => setTimeout(() => exit(0)),
};
export default {
  on: [{ side: "tenant", apiVersion: "v1", kind: "ConfigMap" }],
  writes: "tenant",
  async handle({ data: { metadata } }, context) {
    misdeeds[metadata.labels?.misdeed]?.(context);
    await new Promise((resolve) => setTimeout(resolve, 200));
  },
};`;

const LOGGED = {
  timer: "from a timer",
  promise: "null prototype",
  socket: "ECONNREFUSED",
  accepted: "ECONNRESET",
  unawaited: "Nonesuch",
  warning: "Warning: mind the gap",
  exit: "process.exit(0) is refused",
};

/** Stands for a bug in podferry. */
const FAULT = `process.on("SIGUSR2", () => setTimeout(() => { throw new Error("a bug"); }));`;

test("a module's stray errors are outlived, and podferry's own end it", async ({ scene, workspace, expect }) => {
  const s = await scene({ nodes: 0 });
  const plain = s.writeConfig({}, "plain.yaml");
  const module = workspace.write("unruly.mjs", unruly(await freePort()));
  s.writeConfig({ config: { functions: [{ module }] } });
  await s.granted();
  const env = { NODE_OPTIONS: `--import=${pathToFileURL(workspace.write("fault.mjs", FAULT))}` };
  const up = workspace.podferry(["up", "--config", s.config], env);
  const served = [
    workspace.podferry(["serve", module, "--port", "0", "--config", s.config], env),
    workspace.podferry(["serve", "pod-forward", "--port", "0", "--config", plain], env),
  ];

  const object = await s.tenant.create({ ...CONFIG_MAP, metadata: { namespace: s.namespace, name: "errand" } });
  for (const [misdeed, logged] of Object.entries(LOGGED)) {
    // Only one stray error a second is logged, so a misdeed is repeated until it shows.
    await until(`the log has "${logged}"`, async () => {
      await s.tenant.patch(object, { metadata: { labels: { misdeed, at: String(Date.now()) } } });
      return up.output().includes(logged);
    });
  }

  for (const run of served) await run.says("serving");
  for (const run of [up, ...served]) {
    run.signal("SIGUSR2");
    const { code, stderr } = await run.exited;
    const lines = stderr
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect([code, lines.at(-1)]).toMatchObject([1, { level: "error", msg: expect.stringContaining("its own: a bug") }]);
  }
});
