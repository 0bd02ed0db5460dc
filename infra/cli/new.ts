import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { UsageError } from "../../shared/diagnostics/mod.ts";
import { isDnsLabel } from "../../shared/k8s/mod.ts";
import { BUILT_INS } from "../hosting/built-ins.ts";
import { linkPackage } from "../hosting/new/link-package.ts";
import { SYNC_SOURCE, SYNC_TEST_SOURCE } from "../hosting/new/sync-templates.ts";
import { functionSource, NODE_TYPES, PACKAGE_JSON, TSCONFIG, testSource } from "../hosting/new/templates.ts";
import { defineCommand } from "./command.ts";
import { CONFIG_OPTIONS } from "./config-options.ts";

export default defineCommand({
  summary: "Write a new function or sync, with its test",
  usage: "podferry new NAME [--sync]",
  example: "podferry new image-list && npm test",
  positionals: ["NAME"],
  options: {
    ...CONFIG_OPTIONS,
    sync: { type: "boolean", help: "Write a sync, which keeps copies of one kind on the other side" },
  },

  async run({ flags, positionals: [name = ""] }) {
    if (!isDnsLabel(name)) {
      throw new UsageError(
        `"${name}" cannot name a function: use lower-case letters, digits and "-", as in image-list`,
      );
    }
    if (Object.hasOwn(BUILT_INS, name)) throw new UsageError(`${name} is a built-in function: choose another name`);
    const folder = `functions/${name}`;
    if (existsSync(folder)) throw new UsageError(`${folder} exists already: choose another name, or remove it`);

    const isNewProject = !existsSync("package.json");
    const files = {
      [`${folder}/mod.ts`]: flags.sync ? SYNC_SOURCE : functionSource(name),
      [`${folder}/mod.test.ts`]: flags.sync ? SYNC_TEST_SOURCE : testSource(name),
      ...(isNewProject && {
        "package.json": PACKAGE_JSON,
        "tsconfig.json": TSCONFIG,
        "node.d.ts": NODE_TYPES,
        ".gitignore": "node_modules/\n",
      }),
    };
    for (const [file, text] of Object.entries(files).filter(([each]) => !existsSync(each))) {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text);
      console.log(file);
    }
    if (linkPackage(resolve())) console.error("Linked this podferry into node_modules, for its types and its command.");
    const config = flags.config ?? "podferry.yaml";
    console.error(`\nTest it with \`${isNewProject ? "npm" : "podferry"} test\`. To run it, add to ${config}:`);
    console.error(`  functions:\n    - module: ${relative(dirname(config), `${folder}/mod.ts`)}`);
    if (flags.sync)
      console.error("Both sides' configs need it, and both clusters the rights that `podferry rbac` then prints.");
  },
});
