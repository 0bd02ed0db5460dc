import { test } from "./support/mod.ts";

const filled = (unit: string): string => unit.repeat(Math.floor(2 ** 20 / unit.length));

test.for([
  ["opening brackets", filled("["), "1: nested more than 40 levels"],
  ["faults", `"${"\\q".repeat(500_000)}"`, "1: not valid YAML"],
  ["tiny values", filled("-\n"), "200001: more than 200000 values"],
  ["tiny mappings", `links: [${"{},".repeat(300_000)}]`, "1: more than 50000 lists and mappings"],
])("a config of %s is refused within a heap of 256 MiB", async ([, text, cause], { workspace, expect }) => {
  const args = ["check", "--config", workspace.write("large.yaml", text)];
  const run = workspace.podferry(args, { NODE_OPTIONS: "--max-old-space-size=256" });
  expect(await run.exited).toMatchObject({ code: 2, stderr: expect.stringContaining(`large.yaml:${cause}`) });
});
