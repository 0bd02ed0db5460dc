import { execFile } from "node:child_process";
import { devNull } from "node:os";
import { promisify } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { findProgram } from "../infra/programs/mod.ts";
import { type Mapping, type Pod, strategicMerge } from "../shared/k8s/mod.ts";

type Fields = Record<string, fc.Arbitrary<unknown>>;

const NAMES = ["a", "b", "c", "d"];
const word = fc.constantFrom(...NAMES);
const words = fc.uniqueArray(word, { minLength: 1 });

/** Pods and patches have one shape, and few names, so that they often meet. A patch also has nulls and directives. */
function podShaped(isPatch: boolean): fc.Arbitrary<Mapping> {
  const seldom = <T>(usual: fc.Arbitrary<T>, inPatch: fc.Arbitrary<T>) =>
    isPatch ? fc.oneof({ arbitrary: usual, weight: 5 }, { arbitrary: inPatch, weight: 1 }) : usual;
  const some = (fields: Fields) => {
    const removable = Object.entries(fields).map(([name, field]) => [name, seldom(field, fc.constant(null))]);
    return fc.record<Mapping>(Object.fromEntries(removable), { requiredKeys: [], noNullPrototype: true });
  };
  const mapping = (fields: Fields) =>
    seldom(
      some(fields),
      fc.oneof(
        fc.constant({ $patch: "delete" }),
        some(fields).map((own) => ({ ...own, $patch: "replace" })),
        some(fields).map((own) => ({ ...own, $retainKeys: ["a", ...Object.keys(own)] })),
      ),
    );
  const list = (key: string, fields: Fields = {}, identities: unknown[] = NAMES) => {
    const item = fc
      .tuple(fc.constantFrom(...identities), seldom(some(fields), fc.constant({ $patch: "delete" })))
      .map(([identity, own]): Mapping => ({ ...own, [key]: identity }));
    const items = fc.uniqueArray(item, { selector: (own) => own[key], minLength: 1, maxLength: 3 });
    return seldom(
      items,
      items.map((own) => [...own, { $patch: "replace" }]),
    );
  };
  const together = (...parts: fc.Arbitrary<Mapping>[]) => fc.tuple(...parts).map((all) => Object.assign({}, ...all));

  const container = {
    image: word,
    args: words,
    env: list("name", { value: word }),
    envFrom: words.map((prefixes) => prefixes.map((prefix) => ({ prefix }))),
    ports: list("containerPort", { name: word }, [80, 443, 8080]),
    volumeMounts: list("mountPath", { name: word }),
    volumeDevices: list("devicePath", { name: word }),
    resources: mapping({ limits: some({ cpu: fc.constantFrom("1", "2"), memory: fc.constant("1Gi") }) }),
  };
  const containers = list("name", container);
  const ordered = fc.shuffledSubarray(NAMES, { minLength: 2 }).map((names) => ({
    "$setElementOrder/containers": names.map((name) => ({ name })),
    containers: names.slice(1).map((name) => ({ name, image: "ordered" })),
  }));
  const finalizers = some({ finalizers: words });

  return fc.record({
    metadata: together(
      some({ labels: mapping({ a: word, b: word, c: word }), ownerReferences: list("uid", { name: word }) }),
      seldom(finalizers, fc.record({ "$deleteFromPrimitiveList/finalizers": words })),
    ),
    spec: together(
      seldom<Mapping>(fc.record({ containers }), ordered),
      some({
        initContainers: containers,
        ephemeralContainers: containers,
        volumes: list("name", { emptyDir: fc.constant({}), secret: mapping({ secretName: word }) }),
        tolerations: words.map((keys) => keys.map((key) => ({ key }))),
        readinessGates: words.map((types) => types.map((conditionType) => ({ conditionType }))),
        nodeSelector: mapping({ a: word, b: word }),
        imagePullSecrets: list("name"),
        schedulingGates: list("name"),
        resourceClaims: list("name", { resourceClaimName: word }),
        hostAliases: list("ip", { hostnames: words }),
        topologySpreadConstraints: list("topologyKey", { maxSkew: fc.nat(3) }),
      }),
    ),
  });
}

/** kubectl copies a new list item as it is. The nulls and directives that it leaves there are not part of a Pod. */
function withoutLeftovers(key: string, value: unknown): unknown {
  if (value === null || key === "$retainKeys") return undefined;
  const isDirective = (item: unknown) => typeof item === "object" && item !== null && "$patch" in item;
  if (Array.isArray(value)) return value.filter((item) => !isDirective(item));
  return isDirective(value) && !/^\d+$/.test(key) ? undefined : value;
}

async function patchWithKubectl(kubectl: string, pods: Pod[], patch: Mapping): Promise<Pod[]> {
  const args = ["patch", "--local", "--filename=-", "--output=json", `--patch=${JSON.stringify(patch)}`];
  const run = promisify(execFile)(kubectl, args, { env: { ...process.env, KUBECONFIG: devNull }, maxBuffer: 2 ** 26 });
  run.child.stdin?.end(pods.map((pod) => JSON.stringify(pod)).join("\n"));
  return (await run).stdout.split(/^(?=\{)/m).map((json) => JSON.parse(json, withoutLeftovers));
}

test("generated patches merge into generated pods as with kubectl patch", async () => {
  const kubectl = await findProgram("kubectl");
  const pods = fc.sample(podShaped(false), { seed: 1, numRuns: 12 }).map(({ metadata, spec }, index) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { ...(metadata as Mapping), name: `pod-${index}` },
    spec,
  })) as Pod[];

  for (const patch of fc.sample(podShaped(true), { seed: 2, numRuns: 30 })) {
    const expected = await patchWithKubectl(kubectl, pods, patch);
    for (const [index, pod] of pods.entries()) {
      expect(strategicMerge(pod, patch), JSON.stringify({ pod, patch })).toEqual(expected[index]);
    }
  }
});
