export const PACKAGE_JSON = `${JSON.stringify({ private: true, type: "module", scripts: { test: "podferry test" } }, null, 2)}\n`;

export const TSCONFIG = `{
  "compilerOptions": {
    "target": "es2023",
    "module": "nodenext",
    "strict": true,
    "allowImportingTsExtensions": true,
    "noEmit": true
  }
}
`;

export const NODE_TYPES = `// Leaves Node's own modules untyped, so that tsc needs no other package. The types of @types/node take precedence.
declare module "node:*";
`;

export function functionSource(name: string): string {
  return `// Keeps a ConfigMap beside each tenant pod that lists its images.
import { CONFIG_MAP, defineFunction, isDeletion, isKind, POD } from "podferry";

export default defineFunction({
  on: [{ side: "tenant", ...POD }],
  writes: "tenant",
  uses: [{ ...CONFIG_MAP, verbs: ["apply"] }],

  // An event may come twice or late, and one that throws comes again.
  async handle(event, { target }) {
    const pod = event.data;
    if (isDeletion(event) || !isKind(POD, pod)) return;
    const { namespace, name, uid = "" } = pod.metadata;
    await target.apply({
      ...CONFIG_MAP,
      metadata: { namespace, name: \`\${name}-${name}\`, ownerReferences: [{ ...POD, name, uid }] },
      data: { images: pod.spec.containers.map(({ image }) => image).join("\\n") },
    });
  },
});
`;
}

export function testSource(name: string): string {
  return `import assert from "node:assert/strict";
import { test } from "node:test";
import { CONFIG_MAP, POD } from "podferry";
import { createHarness } from "podferry/testing";
import definition from "./mod.ts";

const pod = {
  ...POD,
  metadata: { namespace: "default", name: "web" },
  spec: { containers: [{ name: "app", image: "nginx:1.27" }] },
};

test("a pod gets a ConfigMap with its images", async () => {
  const harness = createHarness(definition);
  await harness.change("tenant", pod);
  const written = await harness.tenant.get(CONFIG_MAP, { namespace: "default", name: "web-${name}" });
  assert.deepEqual(written?.data, { images: "nginx:1.27" });
});

test("a deleted pod causes no write", async () => {
  const { writes } = await createHarness(definition, { tenant: [pod] }).delete("tenant", pod);
  assert.deepEqual(writes, []);
});
`;
}
